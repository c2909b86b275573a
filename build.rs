//! Embeds every profile and theme, so that adding one takes only its file.

use std::{env, fs, io, path::Path};

fn main() -> io::Result<()> {
    let out = env::var("OUT_DIR").expect("cargo sets OUT_DIR");
    for (folder, list) in [("assets/profiles", "profiles.rs"), ("themes", "themes.rs")] {
        println!("cargo::rerun-if-changed={folder}");
        let mut entries = Vec::new();
        for file in fs::read_dir(folder)? {
            let path = file?.path();
            let name = path.file_stem().unwrap_or_default().to_string_lossy();
            entries.push(format!("({name:?}, {:?})", fs::read_to_string(&path)?));
        }
        entries.sort();
        fs::write(
            Path::new(&out).join(list),
            format!("&[{}]", entries.join(",")),
        )?;
    }
    Ok(())
}
