//! Adds the classes of the FGD files in the options, and of those that they include.

use std::io;
use std::path::Path;

use super::file_system::resolve;
use super::{LoadedFile, Loader};
use crate::limits::{FGD_INCLUDES, Limit};
use crate::maps::Fgd;
use crate::syntax::{Diagnostic, FileKind, Span};

impl Loader<'_> {
    pub(super) fn add_fgds(&mut self) {
        let Some(level) = self.loaded.files.last() else { return };
        let start = Span { file: level.id, start: 0, end: 0 };
        let mut fgds = vec![];
        for path in &self.options.fgd {
            self.roots.add_folder_of(path);
            if let Err(error) = self.read_fgd(path, start, 0, &mut fgds) {
                return self.report_gap(*error);
            }
        }
        let Some(last) = fgds.last() else { return };
        let files = &self.loaded.files;
        let is_library = |file: &LoadedFile| file.kind == FileKind::Library;
        let libraries = files.iter().filter(|file| is_library(file)).map(|file| &file.tree);
        match Fgd::classes(&fgds, libraries) {
            Ok(Some(tree)) => {
                let place = files.iter().rposition(is_library).map_or(0, |last| last + 1);
                let file =
                    LoadedFile { id: last.file(), kind: FileKind::Library, path: None, tree };
                self.loaded.files.insert(place, file);
            }
            Ok(None) if self.loaded.has_gaps => {}
            Ok(None) => {
                let message = "an FGD adds to a game's classes, and this level has none";
                let hint = "add `use std.goldsrc` or `use std.quake`";
                let warning = Diagnostic::warning("unused-fgd", start, message).hint(hint);
                self.loaded.diagnostics.push(warning);
            }
            Err(error) => self.report_gap(*error),
        }
    }

    fn read_fgd(
        &mut self,
        path: &Path,
        asked_at: Span,
        depth: usize,
        fgds: &mut Vec<Fgd>,
    ) -> Result<(), Box<Diagnostic>> {
        let refuse = |message: String| Diagnostic::error("bad-use", asked_at, message);
        if self.seen_paths.insert(self.files.identify(path), None).is_some() {
            return Ok(());
        }
        let name = path.to_string_lossy();
        let bytes = match self.read(path) {
            Ok(bytes) => bytes,
            // A mod's file often includes one that comes with the editor, for the game's own classes.
            Err(unreadable) if depth > 0 && unreadable.cause.kind() == io::ErrorKind::NotFound => {
                let warning = Diagnostic::warning("fgd-slip", asked_at, unreadable.to_string());
                self.loaded.diagnostics.push(warning.hint("its classes are left out"));
                return Ok(());
            }
            Err(unreadable) => return Err(refuse(unreadable.to_string()).into()),
        };
        if bytes.len() > self.size_limit() {
            let error = refuse(format!("{name} is over {} bytes", self.size_limit()));
            return Err(Diagnostic { limit: Some(Limit::FileSize), ..error }.into());
        }
        self.loaded.paths.push(path.into());
        let mut fgd = Fgd::read(&name, &bytes, &mut self.loaded.sources)?;
        self.loaded.diagnostics.append(&mut fgd.warnings);
        for (written, span) in fgd.includes() {
            // Errors quote the lines of a file, so an FGD must not be able to name just any file.
            let problem = if !written.to_ascii_lowercase().ends_with(".fgd") {
                format!("`{written}` is not an `.fgd` file")
            } else if depth == FGD_INCLUDES {
                format!("includes nest too deeply: the limit is {FGD_INCLUDES}")
            } else {
                let included = resolve(path, written);
                self.confine(&included, span)?;
                self.read_fgd(&included, span, depth + 1, fgds)?;
                continue;
            };
            return Err(Diagnostic::error("bad-use", span, problem).into());
        }
        fgds.push(fgd);
        Ok(())
    }
}
