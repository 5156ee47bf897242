//! The tools that write a level in another form: as Wire, as a map, or as a reference page.

use std::path::Path;

use crate::api::{Result, locate_all};
use crate::build::{BuildConfig, CheckedLevel};
use crate::load::{Loader, library};
use crate::maps::write;
use crate::{Diagnostic, FileSystem, Options, convert};

/// A file that has been made.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Converted {
    /// They are of no use if one of the diagnostics is an error.
    pub bytes: Vec<u8>,
    /// What was found on the way.
    pub diagnostics: Vec<Diagnostic>,
}

impl CheckedLevel {
    /// A map's entities as Wire source. It fails if the map has errors.
    pub fn import(&self) -> Result<Converted> {
        self.require_no_errors()?;
        let Self { loaded, checked, config, .. } = self;
        let name = config.path.as_deref().and_then(Path::file_name).unwrap_or_default();
        let bytes = convert::import(loaded, checked, &name.to_string_lossy()).into();
        Ok(Converted { bytes, diagnostics: locate_all(&loaded.sources, &loaded.diagnostics) })
    }

    /// Its entities as an `.ent`, or in a copy of the map with this name and these bytes. It fails
    /// if the level has errors.
    pub fn export(&self, into: Option<(&str, &[u8])>) -> Result<Converted> {
        self.require_no_errors()?;
        let Self { loaded, checked, .. } = self;
        let (mut sources, mut found) = (loaded.sources.clone(), vec![]);
        let entities = convert::export(loaded, checked, &mut found);
        let bytes = match into {
            _ if !found.is_empty() => vec![],
            Some(map) => write::write_into(map, &entities, &mut sources, &mut found),
            None => write::write(&entities, !convert::is_fragment(loaded, checked), &mut found),
        };
        Ok(Converted { bytes, diagnostics: locate_all(&sources, &found) })
    }
}

/// A page in Markdown for a library such as `std.logic`, or else for the file of that name.
pub fn reference(subject: &str, options: &Options, files: &dyn FileSystem) -> Result<Converted> {
    let loaded = if library::find(subject).is_some() {
        let mut loader = Loader::new(options, files);
        loader.add_command(Some("doc"), format!("use {subject}"));
        loader.finish()
    } else {
        BuildConfig::new(Some(subject.as_ref()), options).load(files)?
    };
    // A library's page covers its parts, such as `std.goldsrc.doors`, but no other library.
    let is_covered = |name: &str| {
        name.strip_prefix(subject).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    let files = loaded.files.iter().filter(|file| is_covered(&loaded.sources.file(file.id).name));
    let bytes = crate::reference::page(subject, &files.collect::<Vec<_>>(), &loaded.sources).into();
    Ok(Converted { bytes, diagnostics: locate_all(&loaded.sources, &loaded.diagnostics) })
}
