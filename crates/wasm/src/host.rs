//! What calls back into JavaScript: a game's functions and listeners, and its files.

use std::io;
use std::path::Path;

use serde::Deserialize;
use serde_json::json;
use tickwire::{FileSystem, Host};

use crate::channel::ask;
use crate::values::{Given, GivenFire};
use crate::{results, values};

/// The callbacks themselves stay in JavaScript, which knows whose request is being served.
#[derive(Deserialize)]
pub struct GivenHost {
    signatures: Vec<String>,
    listens: bool,
    tracing: bool,
}

#[derive(Deserialize)]
struct Returned {
    result: Result<Given, String>,
    queued: Vec<GivenFire>,
}

impl From<GivenHost> for Host {
    fn from(GivenHost { signatures, listens, tracing }: GivenHost) -> Self {
        let mut host = Self::new(());
        for (index, signature) in signatures.iter().enumerate() {
            host = host.function(signature, move |(), call| {
                let question = json!({ "function": index, "args": values::write_all(call.args()) });
                let (Returned { result, queued }, _) = ask(&question)?;
                for fire in queued {
                    call.queue(fire.into());
                }
                Ok(result?)
            });
        }
        if listens {
            // What a listener throws is thrown again once the request is over.
            host = host
                .on_event(|(), event| _ = ask::<()>(&json!({ "event": results::event(event) })));
        }
        if tracing { host.tracing() } else { host }
    }
}

/// Those of the request that is being served.
pub struct Files;

impl FileSystem for Files {
    fn read(&self, path: &Path, most: usize) -> io::Result<Vec<u8>> {
        match ask(&json!({ "read": path.to_string_lossy(), "most": most })) {
            Ok((true, bytes)) => Ok(bytes),
            Ok((false, _)) => Err(io::Error::new(io::ErrorKind::NotFound, "there is no such file")),
            Err(message) => Err(io::Error::other(message)),
        }
    }

    fn list(&self, folder: &Path) -> Vec<String> {
        ask(&json!({ "list": folder.to_string_lossy() })).unwrap_or_default().0
    }
}
