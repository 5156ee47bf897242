//! The editor's breakpoints, and its names for the level's files.

use serde_json::{Value as Json, json};

use super::{Adapter, Answer};
use crate::load::{Disk, FileSystem, text};

impl Adapter {
    pub(super) fn set_line_breakpoints(&mut self, args: &Json) -> Json {
        let (file, first_line) = (self.file_of(&args["source"]), self.origin.line);
        let Some(file) = file else {
            let refusal =
                json!({ "verified": false, "message": "the level does not use this file" });
            return json!({ "breakpoints": Json::from_iter(wanted(args).map(|_| refusal.clone())) });
        };
        self.replace_breakpoints(Some(file.clone()), args, |session, wanted| {
            let line =
                (wanted["line"].as_u64().unwrap_or(0) as usize).saturating_add(1 - first_line);
            let (number, line) = session.add_line_stop(&file, line).ok_or("nothing runs here")?;
            Ok((number, Some(line - 1 + first_line)))
        })
    }

    /// What an editor calls a function's name is whatever may follow `break`.
    pub(super) fn set_named_breakpoints(&mut self, args: &Json) -> Json {
        self.replace_breakpoints(None, args, |session, wanted| {
            Ok((session.add_named_stop(wanted["name"].as_str().unwrap_or(""))?, None))
        })
    }

    /// `add` gives a stop's number, and perhaps its line.
    fn replace_breakpoints(
        &mut self,
        file: Option<String>,
        args: &Json,
        add: impl Fn(&mut super::Session, &Json) -> Result<(usize, Option<usize>), String>,
    ) -> Json {
        let old = self.breakpoints.remove(&file).unwrap_or_default();
        let (added, _) = self.capture(|session| {
            old.into_iter().for_each(|number| session.remove_stop(number));
            Vec::from_iter(wanted(args).map(|wanted| add(session, wanted)))
        });
        self.breakpoints.insert(file, added.iter().flatten().map(|added| added.0).collect());
        let describe = |added| match added {
            Ok((id, Some(line))) => json!({ "verified": true, "id": id, "line": line }),
            Ok((id, None)) => json!({ "verified": true, "id": id }),
            Err(message) => json!({ "verified": false, "message": message }),
        };
        json!({ "breakpoints": Json::from_iter(added.into_iter().map(describe)) })
    }

    /// The level's own name for one of the editor's sources.
    fn file_of(&self, source: &Json) -> Option<String> {
        let reference = source["sourceReference"].as_u64().and_then(|it| it.checked_sub(1));
        if let Some(name) = reference.and_then(|index| self.sources.get(index as usize)) {
            return Some(name.clone());
        }
        let real = Disk.identify(source["path"].as_str()?.as_ref());
        let mut paths = self.session.paths().into_iter();
        Some(
            paths
                .find(|path| Disk.identify(&self.folder.join(path)) == real)?
                .to_string_lossy()
                .into(),
        )
    }

    /// The file on the disk if that is what runs. Otherwise the editor is to ask for the text.
    pub(super) fn source(&mut self, name: &str) -> Json {
        let (path, own) = (Disk.identify(&self.folder.join(name)), self.session.source(name));
        let is_on_disk = own.is_some_and(|(own, is_library)| {
            let read = || Disk.read(&path, own.len() * 2 + 4).ok();
            !is_library
                && read().is_some_and(|bytes| text::decode(&bytes).is_ok_and(|text| text == own))
        });
        if is_on_disk {
            return json!({ "name": path.file_name().map(|it| it.to_string_lossy()), "path": path.to_string_lossy() });
        }
        let index = self.sources.iter().position(|known| known == name).unwrap_or_else(|| {
            self.sources.push(name.into());
            self.sources.len() - 1
        });
        // An editor chooses the language by the ending.
        let name = format!("{}.wire", name.trim_end_matches(".wire"));
        json!({ "name": name, "sourceReference": index + 1 })
    }

    pub(super) fn source_text(&self, args: &Json) -> Answer {
        let name = self.file_of(args).or_else(|| self.file_of(&args["source"]));
        let source = name.and_then(|name| self.session.source(&name));
        Ok(json!({ "content": source.ok_or("the level has no such file")?.0 }))
    }
}

fn wanted(args: &Json) -> impl Iterator<Item = &Json> {
    args["breakpoints"].as_array().into_iter().flatten()
}
