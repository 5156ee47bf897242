//! `tickwire new`

use std::io::Write;
use std::path::PathBuf;

use super::{Failure, Outcome, Output, Status, files};
use crate::tools::session::Destination;
use crate::value::escape::one_line;
use crate::write::Kind;

const LEVEL: &str = include_str!("template/level.wire");
const STEPS: &str = include_str!("template/steps.yaml");

#[derive(clap::Args)]
pub struct Args {
    /// The folder to make. The level takes its name
    name: PathBuf,
}

pub fn run(Args { name: folder }: Args, out: &mut Output) -> Outcome {
    let Some(name) = folder.file_name().and_then(|name| name.to_str()) else {
        return Err(Failure::wrong_call("give the level a name, as in `tickwire new vault`"));
    };
    let level_name = format!("{name}.wire");
    let (level, scenario) = (folder.join(&level_name), folder.join(format!("{name}.test.yaml")));
    if let Some(taken) =
        [&level, &scenario].into_iter().find(|path| path.symlink_metadata().is_ok())
    {
        return Err(Failure::wrong_call(format_args!("{} exists already", taken.display())));
    }
    std::fs::create_dir_all(&folder).map_err(|error| files::cannot("make", &folder, &error))?;
    out.write_to(Some(Destination::new(&level)), Kind::New, LEVEL.as_bytes())?;
    let quoted = serde_json::Value::from(level_name);
    let text = format!("level: {quoted}\n{STEPS}");
    out.write_to(Some(Destination::new(&scenario)), Kind::New, text.as_bytes())?;

    let [folder, level, scenario] =
        [&folder, &level, &scenario].map(|path| one_line(&path.to_string_lossy()).into_owned());
    writeln!(out, "Made {level} and {scenario}. Try:")?;
    writeln!(out, "  tickwire test {folder}\n  tickwire repl {level}")?;
    Ok(Status::Fine)
}
