//! Edits the items of lists and the entries of maps.

use super::{
    field::{Field, FieldRole},
    state::{FieldPath, Form},
};
use crate::schema::FieldType;

fn is_extensible(field: &Field) -> bool {
    let allows_more_children = matches!(
        field.spec.field_type,
        FieldType::List { items: Some(_), .. }
            | FieldType::Object {
                additional_properties: Some(_),
                ..
            }
    );
    field.is_group() && allows_more_children
}

impl Form {
    /// Finds the innermost list or map at or above `path` that accepts another child.
    pub fn find_extensible_parent(&self, path: &[usize]) -> Option<FieldPath> {
        (0..=path.len())
            .rev()
            .map(|length| &path[..length])
            .find(|ancestor_path| is_extensible(self.get_field(ancestor_path)))
            .map(<[usize]>::to_vec)
    }

    /// Appends an item to a list, or an entry to a map unless it has `key`. Returns the child's
    /// path.
    pub fn add_item(&mut self, parent_path: &[usize], key: Option<&str>) -> FieldPath {
        let parent = self.begin_edit(parent_path);
        parent.build_children();
        parent.is_expanded = true;
        if let Some(index) = key.and_then(|key| parent.find_child_index(key)) {
            return [parent_path, &[index]].concat();
        }
        let index = match key {
            Some(key) => parent.push_child(key, FieldRole::MapEntry),
            None => parent.push_child(&parent.children.len().to_string(), FieldRole::Item),
        };
        parent.children[index].expand();
        [parent_path, &[index]].concat()
    }

    /// Renames the map entry at `path`. Returns `false` if the map already has `key`.
    pub fn rename_key(&mut self, path: &[usize], key: &str) -> bool {
        let parent = self.get_field(&path[..path.len() - 1]);
        if parent.find_child_index(key).is_some() {
            return false;
        }
        key.clone_into(&mut self.get_field_mut(path).name);
        true
    }

    /// Finds the innermost list item at or above `path`. Returns the path length of its list, which
    /// is also the position of the item's index in `path`.
    fn find_list_depth(&self, path: &[usize]) -> Option<usize> {
        (0..path.len()).rfind(|depth| self.get_field(&path[..=*depth]).role == FieldRole::Item)
    }

    /// Duplicates the list item that contains `path`. Returns the corresponding path in the copy.
    pub fn duplicate_item(&mut self, path: &[usize]) -> Option<FieldPath> {
        let list_depth = self.find_list_depth(path)?;
        let index = path[list_depth];
        let items = &mut self.get_field_mut(&path[..list_depth]).children;
        items.insert(index, items[index].clone());
        let mut copy_path = path.to_vec();
        copy_path[list_depth] = index + 1;
        Some(copy_path)
    }

    /// Swaps the list item that contains `path` with the one at `offset`. Returns the updated path.
    pub fn move_item(&mut self, path: &[usize], offset: isize) -> Option<FieldPath> {
        let list_depth = self.find_list_depth(path)?;
        let index = path[list_depth];
        let new_index = index.checked_add_signed(offset)?;
        let items = &mut self.get_field_mut(&path[..list_depth]).children;
        if items.get(new_index)?.role != FieldRole::Item {
            return None;
        }
        items.swap(index, new_index);
        let mut new_path = path.to_vec();
        new_path[list_depth] = new_index;
        Some(new_path)
    }
}
