//! Text as networks see it: counting, links and normal forms.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use unicode_normalization::UnicodeNormalization;
use unicode_segmentation::UnicodeSegmentation;

pub mod links;
pub mod markdown;
#[cfg(test)]
pub mod samples;
pub mod spanish;

/// What copying from a page or a chat leaves around a word.
pub const INVISIBLE: [char; 7] = ['\u{200b}', '\u{200e}', '\u{200f}', '\u{202a}', '\u{202c}', '\u{2060}', '\u{feff}'];
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// Percent-encodes all but RFC 3986's unreserved characters.
pub fn percent_encode(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

pub fn code_points(text: &str) -> usize {
    text.chars().count()
}

pub fn utf16_units(text: &str) -> usize {
    text.encode_utf16().count()
}

pub fn graphemes(text: &str) -> usize {
    text.graphemes(true).count()
}

/// `text` in NFC with each run of white space as one space: the form in which to compare a post
/// with what a server gives back.
pub fn comparable(text: &str) -> String {
    text.nfc().collect::<String>().split_whitespace().collect::<Vec<_>>().join(" ")
}

/// A name that a user typed, in lower case and without accents.
pub fn fold(name: &str) -> String {
    if name.is_ascii() {
        return name.trim().to_ascii_lowercase();
    }
    let letters = name.trim().nfd().filter(|&it| !unicode_normalization::char::is_combining_mark(it));
    letters.flat_map(char::to_lowercase).collect()
}
