//! Vault paths and the file types that cards can refer to.

use unicode_normalization::UnicodeNormalization;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileKind {
    Note,
    Canvas,
    Image,
    Pdf,
    Audio,
    Video,
    Other,
}

impl FileKind {
    /// Each supported extension with its kind and media type.
    pub const EXTENSIONS: &[(&str, FileKind, &str)] = &[
        ("md", Self::Note, "text/plain; charset=utf-8"),
        ("canvas", Self::Canvas, "application/json"),
        ("png", Self::Image, "image/png"),
        ("jpg", Self::Image, "image/jpeg"),
        ("jpeg", Self::Image, "image/jpeg"),
        ("gif", Self::Image, "image/gif"),
        ("webp", Self::Image, "image/webp"),
        ("svg", Self::Image, "image/svg+xml"),
        ("bmp", Self::Image, "image/bmp"),
        ("avif", Self::Image, "image/avif"),
        ("pdf", Self::Pdf, "application/pdf"),
        ("mp3", Self::Audio, "audio/mpeg"),
        ("wav", Self::Audio, "audio/wav"),
        ("m4a", Self::Audio, "audio/mp4"),
        ("ogg", Self::Audio, "audio/ogg"),
        ("opus", Self::Audio, "audio/ogg"),
        ("flac", Self::Audio, "audio/flac"),
        ("mp4", Self::Video, "video/mp4"),
        ("webm", Self::Video, "video/webm"),
        ("ogv", Self::Video, "video/ogg"),
        ("mov", Self::Video, "video/quicktime"),
        ("mkv", Self::Video, "video/x-matroska"),
    ];

    pub fn from_path(path: &str) -> Self {
        find_file_type(path).map_or(Self::Other, |&(_, kind, _)| kind)
    }
}

fn find_file_type(path: &str) -> Option<&'static (&'static str, FileKind, &'static str)> {
    let (_, extension) = path.rsplit_once('.')?;
    FileKind::EXTENSIONS.iter().find(|(known, ..)| known.eq_ignore_ascii_case(extension))
}

pub fn get_media_type(path: &str) -> &'static str {
    find_file_type(path).map_or("application/octet-stream", |&(.., media_type)| media_type)
}

pub fn get_file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, file_name)| file_name)
}

/// Returns the parent directory without a trailing slash, or `""` at the vault root.
pub fn get_directory(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(directory, _)| directory)
}

/// Returns the title of a file card or embed, such as `Plan > Risks` for `work/Plan.md` and `#Risks`.
pub fn get_title(path: &str, subpath: &str) -> String {
    strip_note_extension(get_file_name(path)).to_owned() + &subpath.replace('#', " > ")
}

pub(crate) fn strip_note_extension(path: &str) -> &str {
    if FileKind::from_path(path) == FileKind::Note { &path[..path.len() - ".md".len()] } else { path }
}

/// Returns the comparison key of a name, which ignores letter case and Unicode normalization.
pub fn fold_name(name: &str) -> String {
    if name.is_ascii() { name.to_ascii_lowercase() } else { name.nfc().flat_map(char::to_lowercase).collect() }
}

/// Returns the candidate that shares the most character pairs with `name`, if it shares at least half.
pub(crate) fn find_most_similar<'a>(name: &str, candidates: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let collect_pairs = |text: &str| {
        let characters: Vec<char> = format!(" {} ", fold_name(text)).chars().take(256).collect();
        characters.windows(2).map(|pair| (pair[0], pair[1])).collect::<Vec<_>>()
    };
    let expected_pairs: foldhash::HashSet<_> = collect_pairs(name).into_iter().collect();
    let scores = candidates.map(|candidate| {
        let pairs = collect_pairs(candidate);
        let shared_count = pairs.iter().filter(|pair| expected_pairs.contains(pair)).count();
        (200 * shared_count / (pairs.len() + expected_pairs.len()), std::cmp::Reverse(candidate))
    });
    scores.max().filter(|&(percentage, _)| percentage >= 50).map(|(_, candidate)| candidate.0)
}
