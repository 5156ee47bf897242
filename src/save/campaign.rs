//! Which level of a campaign a save goes on in.

use std::path::Path;

use super::{Save, SaveError, shorten};
use crate::compile::Level;
use crate::load::level_name;
use crate::program::LevelId;

impl Save {
    /// A save of a level that stood alone goes on in the level of its name, or else in the first.
    pub(super) fn level_in(&self, level: &Level) -> Result<Option<LevelId>, SaveError> {
        let named = |file: &str| level_name(Path::new(file));
        let Some(campaign) = &level.program.schema.campaign else {
            return match self.level.current.as_ref().filter(|&it| *it != named(level.name())) {
                Some(other) => Err(SaveError::OtherLevel(shorten(other))),
                None => Ok(None),
            };
        };
        match &self.level.current {
            Some(name) => (campaign.level_named(name).map(Some))
                .ok_or_else(|| SaveError::OtherLevel(shorten(name))),
            None => Ok(Some(campaign.level_named(&named(&self.level.name)).unwrap_or_default())),
        }
    }
}
