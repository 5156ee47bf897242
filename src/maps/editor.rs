//! The formats that editors keep to themselves. None is read, but each is told apart, to say what to do.

use std::path::Path;

/// What to tell someone who has given such a file.
#[derive(Clone, Copy)]
pub struct EditorFormat {
    editor: &'static str,
    pub hint: &'static str,
    /// With those of the editor's backups.
    endings: &'static [&'static str],
    /// Bytes that give it away under another name, and their offset.
    signature: Option<(usize, &'static [u8])>,
}

const EXPORT: &str = "export it from the editor as a `.map`, and use that";
const SOURCE: &str = "Source's entities are not modelled; \
    for Half-Life or Quake, convert it to a `.map`, and use that";

const ALL: [EditorFormat; 6] = [
    format("Hammer", EXPORT, &["rmf", "rmx"], Some((4, b"RMF"))),
    format("J.A.C.K.", EXPORT, &["jmf", "jmx"], Some((0, b"JHMF"))),
    format("Source's Hammer", SOURCE, &["vmf", "vmx", "vmm"], Some((0, b"versioninfo"))),
    format("Source 2's Hammer", SOURCE, &["vmap"], None),
    format("QuArK", EXPORT, &["qkm", "qrk"], Some((0, b"QQRK"))),
    format("Radiant", EXPORT, &["mapx", "xmap"], None),
];

const fn format(
    editor: &'static str,
    hint: &'static str,
    endings: &'static [&'static str],
    signature: Option<(usize, &'static [u8])>,
) -> EditorFormat {
    EditorFormat { editor, hint, endings, signature }
}

impl EditorFormat {
    /// The format that a path's ending names, in any letter case.
    pub fn named(path: impl AsRef<Path>) -> Option<Self> {
        let own = path.as_ref().extension()?;
        ALL.into_iter().find(|it| it.endings.iter().any(|ending| own.eq_ignore_ascii_case(ending)))
    }

    pub fn of(path: &Path, bytes: &[u8]) -> Option<Self> {
        let is_signed = |(at, signature): (usize, &[u8])| {
            bytes.get(at..).is_some_and(|rest| rest.starts_with(signature))
        };
        Self::named(path).or_else(|| ALL.into_iter().find(|it| it.signature.is_some_and(is_signed)))
    }

    pub fn message(self, file: &str) -> String {
        format!("{file} is in the format that {} keeps for itself", self.editor)
    }
}
