//! Renders an image with half-block characters, which need no terminal capability query.

use std::cell::RefCell;

use image::{DynamicImage, ImageError, Rgba, RgbaImage, imageops};
use ratatui::{
    layout::{Rect, Size},
    widgets::Widget,
};
use ratatui_image::{
    Image,
    protocol::{Protocol, halfblocks::Halfblocks},
};

use crate::{
    result::{ContentError, MediaContent},
    tui::{action::Action, theme::StyleRole, widgets::RenderContext},
};

/// A larger image is downscaled once, because no terminal has more columns than this.
const MAX_IMAGE_DIMENSION: u32 = 512;
/// The maximum factor by which a small image is enlarged.
const MAX_SCALE: f64 = 2.0;
const MAX_CAPTION_BYTES: usize = 2000;
const MAX_PARAGRAPH_ROWS: usize = 3;

/// The reason that an attachment cannot be displayed.
#[derive(Debug, thiserror::Error)]
enum MediaError {
    #[error("it is not an image")]
    NotAnImage,
    #[error(transparent)]
    InvalidEncoding(#[from] ContentError),
    #[error(transparent)]
    InvalidImage(#[from] ImageError),
}

pub(super) struct MediaView {
    /// The start of the result's text.
    caption: String,
    image: Result<DynamicImage, MediaError>,
    /// The image converted to cells, for the size that it had in the last frame.
    rendered_image: RefCell<Option<(Size, Protocol)>>,
}

impl MediaView {
    pub(super) fn new(media: &MediaContent, text: &str) -> Self {
        Self {
            caption: text[..text.floor_char_boundary(MAX_CAPTION_BYTES)].to_owned(),
            image: decode_image(media),
            rendered_image: RefCell::default(),
        }
    }

    pub(super) fn render(&self, context: &mut RenderContext<'_>, mut area: Rect) {
        context.draw_paragraph(
            &mut area,
            StyleRole::Text,
            &self.caption,
            MAX_PARAGRAPH_ROWS,
        );
        match &self.image {
            Ok(image) if context.theme.has_color() => self.render_image(context, area, image),
            Ok(_) => render_fallback(context, area, "NO_COLOR is set"),
            Err(error) => render_fallback(context, area, &error.to_string()),
        }
    }

    fn render_image(&self, context: &mut RenderContext<'_>, area: Rect, image: &DynamicImage) {
        let size = scale_to_fit(image, area);
        if size.width == 0 || size.height == 0 {
            return;
        }
        let mut rendered_image = self.rendered_image.borrow_mut();
        if rendered_image
            .as_ref()
            .is_none_or(|(cached_size, _)| *cached_size != size)
        {
            let cells = Halfblocks::new(image.clone(), size).ok();
            *rendered_image = cells.map(|cells| (size, Protocol::Halfblocks(cells)));
        }
        if let Some((_, protocol)) = &*rendered_image {
            Image::new(protocol).render(area, context.buffer);
        }
    }
}

fn render_fallback(context: &mut RenderContext<'_>, mut area: Rect, reason: &str) {
    let export_key = context.keymap.get_key_label(Action::Export);
    let message =
        format!("Cannot display the attachment: {reason}. {export_key} saves it to a file.");
    context.draw_paragraph(&mut area, StyleRole::Muted, &message, MAX_PARAGRAPH_ROWS);
}

fn decode_image(media: &MediaContent) -> Result<DynamicImage, MediaError> {
    if !media.is_image() {
        return Err(MediaError::NotAnImage);
    }
    let mut image = image::load_from_memory(&media.decode_bytes()?)?;
    if image.width().max(image.height()) > MAX_IMAGE_DIMENSION {
        image = image.thumbnail(MAX_IMAGE_DIMENSION, MAX_IMAGE_DIMENSION);
    }
    Ok(add_white_background(image))
}

/// Half blocks have no transparency, and most transparent images assume a white background.
fn add_white_background(image: DynamicImage) -> DynamicImage {
    let mut background = RgbaImage::from_pixel(image.width(), image.height(), Rgba([u8::MAX; 4]));
    imageops::overlay(&mut background, &image.into_rgba8(), 0, 0);
    background.into()
}

/// Returns the size of `image` in cells. A cell displays one pixel horizontally and two vertically.
#[expect(
    clippy::cast_possible_truncation,
    clippy::cast_sign_loss,
    reason = "the scaled size is between 0 and the size of `area`"
)]
fn scale_to_fit(image: &DynamicImage, area: Rect) -> Size {
    let width = f64::from(image.width());
    let height = f64::from(image.height()) / 2.0;
    let scale = (f64::from(area.width) / width)
        .min(f64::from(area.height) / height)
        .min(MAX_SCALE);
    Size::new((width * scale) as u16, (height * scale) as u16)
}
