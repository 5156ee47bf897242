//! The language server, through the real protocol. `$` in a text marks the cursor.

use std::io::BufReader;
use std::process::{Child, ChildStdin, ChildStdout, Stdio};

use lsp_server::{Message, Notification, Request};
use serde_json::{Value as Json, json};
use tempfile::TempDir;

use crate::support::{folder_with, plain_command};

const LEVEL: &str = r#"use std.logic
enum Mood { Calm, Angry }
struct Near { distance: float }
/// A lamp that can be lit.
class Lamp {
    /// Whether it shines.
    lit: bool
    mood: Mood
    input Light { lit = true }
    fn shines() -> bool { return lit }
    state Dark { }
}
class Torch { input Burn { } }
flag opened
entity lamp: Lamp { }
entity gate: Door { }
"#;

struct Editor {
    server: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    folder: TempDir,
    /// The file that was opened last, and the cursor in it.
    place: Json,
    published: Vec<Json>,
}

impl Editor {
    fn start(files: &[(&str, &str)]) -> Self {
        let mut command = plain_command();
        command.arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut server = command.spawn().unwrap();
        let (input, output) = (server.stdin.take().unwrap(), server.stdout.take().unwrap());
        let (output, folder) = (BufReader::new(output), folder_with(files));
        let mut editor =
            Self { server, input, output, folder, place: Json::Null, published: vec![] };
        let params = json!({ "capabilities": {}, "rootUri": editor.uri("") });
        assert_eq!(editor.request("initialize", params).unwrap()["serverInfo"]["name"], "tickwire");
        editor.notify("initialized", json!({}));
        editor
    }

    /// An editor on the common level, with more text after it.
    fn on(more: &str) -> Self {
        let mut editor = Self::start(&[]);
        editor.open("level.wire", &format!("{LEVEL}{more}"));
        editor
    }

    fn uri(&self, name: &str) -> String {
        let folder =
            self.folder.path().canonicalize().unwrap().to_str().unwrap().replace('\\', "/");
        format!("file:///{}/{name}", folder.trim_start_matches(['/', '?']))
    }

    fn notify(&mut self, method: &str, params: Json) {
        Message::from(Notification::new(method.into(), params)).write(&mut self.input).unwrap();
    }

    fn request(&mut self, method: &str, params: Json) -> Result<Json, String> {
        Message::from(Request::new(1.into(), method.into(), params))
            .write(&mut self.input)
            .unwrap();
        loop {
            match Message::read(&mut self.output).unwrap().unwrap() {
                Message::Response(response) => {
                    return response.response_result.map_err(|e| e.message);
                }
                Message::Notification(notice) => self.published.push(notice.params),
                Message::Request(_) => panic!("the server asks for nothing"),
            }
        }
    }

    fn open(&mut self, name: &str, text: &str) {
        let before = text.split('$').next().unwrap();
        let column = before.rsplit('\n').next().unwrap().encode_utf16().count();
        let position = json!({ "line": before.matches('\n').count(), "character": column });
        self.place = json!({ "textDocument": { "uri": self.uri(name) }, "position": position });
        let text = text.replace('$', "");
        let item =
            json!({ "uri": self.uri(name), "languageId": "wire", "version": 1, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": item }));
    }

    fn ask_with(&mut self, method: &str, key: &str, value: Json) -> Result<Json, String> {
        let mut params = self.place.clone();
        params[key] = value;
        self.request(&format!("textDocument/{method}"), params)
    }

    fn ask(&mut self, method: &str) -> Json {
        self.ask_with(method, "options", json!({ "tabSize": 8, "insertSpaces": false })).unwrap()
    }

    /// The errors that the editor now shows in a file.
    fn errors(&mut self, name: &str) -> Vec<Json> {
        self.ask("hover");
        let latest = self.published.iter().rfind(|params| params["uri"] == self.uri(name));
        let all = latest.unwrap()["diagnostics"].as_array().unwrap().iter();
        all.filter(|diagnostic| diagnostic["severity"] == 1).cloned().collect()
    }

    fn references(&mut self) -> Vec<String> {
        places(
            &self
                .ask_with("references", "context", json!({ "includeDeclaration": false }))
                .unwrap(),
        )
    }

    fn rename(&mut self, name: &str) -> Result<Vec<String>, String> {
        let edit = self.ask_with("rename", "newName", json!(name))?;
        let files = edit["changes"].as_object().unwrap().iter();
        let edits = files.flat_map(|(uri, edits)| {
            edits
                .as_array()
                .unwrap()
                .iter()
                .map(move |e| json!({ "uri": uri, "range": e["range"] }))
        });
        let mut places = places(&edits.collect());
        places.sort();
        Ok(places)
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        if self.server.try_wait().unwrap().is_none() && !std::thread::panicking() {
            self.request("shutdown", Json::Null).unwrap();
            self.notify("exit", Json::Null);
            assert!(self.server.wait().unwrap().success());
        }
    }
}

/// Locations as `file:line:column`, counted from 0.
fn places(locations: &Json) -> Vec<String> {
    let place = |location: &Json| {
        let file = location["uri"].as_str().unwrap().rsplit('/').next().unwrap();
        let start = &location["range"]["start"];
        format!("{}:{}:{}", file.trim_end_matches(".wire"), start["line"], start["character"])
    };
    locations.as_array().unwrap().iter().map(place).collect()
}

#[test]
fn diagnostics_follow_edits_and_count_utf16() {
    let mut editor = Editor::start(&[]);
    editor.open("my%20level.wire", "flag open\r\nOnSpawn { print \"😀\"; opne = true }\r\n");
    let [error] = &editor.errors("my%20level.wire")[..] else { panic!() };
    let range =
        json!({ "start": { "line": 1, "character": 22 }, "end": { "line": 1, "character": 26 } });
    assert_eq!(error["range"], range);
    assert!(error["message"].as_str().unwrap().ends_with("help: did you mean `open`?"));

    let document = json!({ "uri": editor.uri("my%20level.wire"), "version": 2 });
    let changes = json!([{ "range": range, "text": "open" }]);
    editor.notify(
        "textDocument/didChange",
        json!({ "textDocument": document, "contentChanges": changes }),
    );
    assert_eq!(editor.errors("my%20level.wire"), [Json::Null; 0]);
}

#[test]
fn lints_are_warnings() {
    let mut editor = Editor::on("OnSpawn -> \"nobody\"");
    assert_eq!(editor.errors("level.wire").len(), 0);
    let all = editor.published[0]["diagnostics"].as_array().unwrap();
    assert!(all.iter().any(|found| found["code"] == "dangling-target" && found["severity"] == 2));
}

#[test]
fn a_part_is_checked_within_its_level_and_unsaved_text_counts() {
    let main = "use \"parts/a.wire\"\nflag alarm\nOnSpawn { ring() }";
    let mut editor = Editor::start(&[("main.wire", main), ("parts/a.wire", "fn ring() { }")]);
    editor.open("parts/a.wire", "fn rang() { alarm = true }");
    assert_eq!(editor.errors("parts/a.wire").len(), 0);
    assert_eq!(editor.errors("main.wire").len(), 1);
    editor.notify("textDocument/didClose", editor.place.clone());
    assert_eq!(editor.errors("main.wire").len(), 0);
}

#[test]
fn a_file_that_changes_on_the_disk_is_read_again() {
    let mut editor = Editor::start(&[("part.wire", "")]);
    editor.open("main.wire", "use \"part.wire\"\nOnSpawn { ring() }");
    assert_eq!(editor.errors("main.wire").len(), 1);
    std::fs::write(editor.folder.path().join("part.wire"), "fn ring() { }").unwrap();
    let changes = json!({ "changes": [{ "uri": editor.uri("part.wire"), "type": 2 }] });
    editor.notify("workspace/didChangeWatchedFiles", changes);
    assert_eq!(editor.errors("main.wire").len(), 0);
}

#[test]
fn completion_works_in_half_typed_lines() {
    let mut editor = Editor::start(&[]);
    for (typed, offered, absent) in [
        ("OnSpawn { fire lamp.$ }", "Light", "Burn"),
        ("OnSpawn {\n  fire gate.Op$\n", "Open", "Light"),
        ("OnSpawn -> \"any\".$", "Burn", "lit"),
        ("OnSpawn -> $", "gate", "class"),
        ("OnSpawn -> gate.Open $", "after", "gate"),
        ("OnSpawn -> \"$\"", "lamp", "opened"),
        ("OnSpawn {\n  if lamp.$\n}", "shines", "travel"),
        ("OnSpawn {\n  if max(1, lamp.$\n}", "lit", "travel"),
        ("OnSpawn { print \"{lamp.$}\" }", "lit", "travel"),
        ("OnSpawn { let count = 1\n  $\n}", "count", "class"),
        ("OnSpawn {\n  $\n}", "fire", "class"),
        ("OnSpawn { lamp.mood = $ }", "Angry", "Toggle"),
        ("OnSpawn { match lamp.mood { $ } }", "Calm", "Toggle"),
        ("OnSpawn { print Mood.$ }", "Calm", "lamp"),
        ("OnSpawn { print [1].$ }", "push", "upper"),
        ("OnSpawn { print lamp.origin.$ }", "xz", "len"),
        ("OnSpawn { print lamp in $ }", "Dark", "Opening"),
        ("OnSpawn { spawn Lamp { $ } }", "lit", "class"),
        ("OnSpawn { print Near { $ } }", "distance", "lit"),
        ("entity b: $", "Button", "Mood"),
        ("entity b: Door {\n  $\n}", "travel", "lit"),
        ("entity b: Door {\n  $\n}", "OnOpened", "fire"),
        ("entity b: Door { input $ }", "Close", "Light"),
        ("gate.$", "OnOpened", "Open"),
        ("$", "entity", "fire"),
        ("flag f: $", "vec3", "lamp"),
        ("use std.$", "logic", "lamp"),
    ] {
        editor.open("level.wire", &format!("{LEVEL}{typed}"));
        let items = editor.ask("completion");
        let has = |label: &str| items.as_array().unwrap().iter().any(|item| item["label"] == label);
        assert!(has(offered) && !has(absent), "{typed}\n{items}");
    }
    editor.open("level.wire", "// lamp.$");
    assert_eq!(editor.ask("completion"), json!([]));
}

#[test]
fn every_built_in_has_help() {
    let mut editor = Editor::start(&[]);
    for typed in ["x = $", "print \"\".$", "print [1].$", "print [1: 1].$", "let x: $"] {
        editor.open("level.wire", &format!("OnSpawn {{ var x = 1; {typed} }}"));
        let items = editor.ask("completion");
        assert!(items.as_array().unwrap().len() > 5);
        for item in items.as_array().unwrap() {
            assert!(
                item["kind"] == 14 || item["label"] == "x" || item["documentation"].is_object(),
                "{item}"
            );
        }
    }
}

#[test]
fn hover_shows_declarations_and_docs_despite_errors_elsewhere() {
    for (typed, shown) in [
        ("print lamp.l$it", "```wire\n// in Lamp\nlit: bool\n```\n\nWhether it shines."),
        ("spawn La$mp", "```wire\nclass Lamp\n```\n\nA lamp that can be lit."),
        ("let v = 0.5; print $v", "```wire\nv: float\n```"),
        ("print $xs }\nflag xs = [1, // one\n2]\nOnSpawn {", "```wire\nflag xs = [1, 2]\n```"),
        ("print sq$rt(2)", "```wire\nfn sqrt(x: float) -> float\n```\n\nThe square root."),
    ] {
        let hover = Editor::on(&format!("flag = =\nOnSpawn {{ {typed} }}")).ask("hover");
        assert_eq!(hover["contents"]["value"], shown);
    }
}

#[test]
fn definitions_are_found_in_the_level_and_in_libraries() {
    for (typed, place) in [
        ("fire lamp.Li$ght", "level:8:10"),
        ("fire \"la$mp\".Light", "level:14:7"),
        ("print (ope$ned)", "level:13:5"),
        ("lamp.mood = An$gry", "level:1:18"),
        ("print Near { dis$tance = 1 }", "level:2:14"),
        ("print lamp in D$ark", "level:10:10"),
        ("let d = 1; wire gate.OnOpened if $d > 0 -> lamp.Light", "level:16:14"),
    ] {
        assert_eq!(
            places(&Editor::on(&format!("OnSpawn {{ {typed} }}")).ask("definition")),
            [place]
        );
    }
    #[cfg(unix)]
    {
        let mut editor = Editor::on("OnSpawn -> gate.Op$en");
        let found = &editor.ask("definition")[0];
        let text =
            std::fs::read_to_string(&found["uri"].as_str().unwrap()["file://".len()..]).unwrap();
        let line = text.lines().nth(found["range"]["start"]["line"].as_u64().unwrap() as usize);
        assert!(line.unwrap().trim().starts_with("input Open"));
    }
}

#[test]
fn references_answer_who_fires_this() {
    let mut editor = Editor::on(
        "class Fire { input Light { } }\nentity other: Fire { }\nOnSpawn -> other.Light\n\
         OnSpawn -> \"any\".Light\nOnSpawn -> lamp.Li$ght",
    );
    assert_eq!(editor.references(), ["level:19:17", "level:20:16"]);
    let mut editor = Editor::on("entity bell { input U$se { } }\nOnSpawn -> bell\nOnSpawn -> gate");
    let mut found = editor.references();
    found.retain(|place| place.starts_with("level"));
    assert_eq!(found, ["level:17:11"]);
}

#[test]
fn rename_reaches_strings_and_every_level_that_shares_the_file() {
    let mut editor = Editor::start(&[
        ("shared.wire", "entity bell { input Ring { } }"),
        ("a.wire", "use \"shared.wire\"\nOnSpawn -> bell.Ring"),
        ("b.wire", "use \"shared.wire\"\nOnSpawn -> \"bell\".Ring // bell"),
    ]);
    editor.open("a.wire", "use \"shared.wire\"\nOnSpawn -> be$ll.Ring");
    assert_eq!(editor.rename("gong").unwrap(), ["a:1:11", "b:1:12", "shared:0:7"]);
}

#[test]
fn rename_refuses_what_would_change_the_meaning() {
    for (typed, name, reason) in [
        ("print la$mp", "gate", "`gate` is declared twice"),
        ("let a = 1; let $b = 2; print a + b", "a", "`a` is taken"),
        ("print la$mp", "two words", "cannot be a name"),
        ("print gate.tra$vel", "span", "is also in std.logic"),
        ("print gate.ori$gin", "place", "is built in"),
        ("print la$mp\nlamp.lit = =", "bulb", "a syntax error hides"),
    ] {
        let refusal = Editor::on(&format!("OnSpawn {{ {typed} }}")).rename(name).unwrap_err();
        assert!(refusal.contains(reason), "{refusal}");
    }
}

#[test]
fn the_outline_nests_and_survives_an_open_brace() {
    let outline = Editor::on("entity last {\n    OnSpawn -> gate.Open\n").ask("documentSymbol");
    let names = |list: &Json| -> Json {
        list.as_array().unwrap().iter().map(|s| s["name"].clone()).collect()
    };
    assert_eq!(
        names(&outline),
        json!(["Mood", "Near", "Lamp", "Torch", "opened", "lamp", "gate", "last"])
    );
    assert_eq!(names(&outline[2]["children"]), json!(["lit", "mood", "Light", "shines", "Dark"]));
    assert_eq!(names(&outline[7]["children"]), json!(["OnSpawn -> gate.Open"]));
}

#[test]
fn formatting_keeps_line_ends_and_leaves_errors_alone() {
    let mut editor = Editor::start(&[]);
    editor.open("a.wire", "flag  a\r\nflag b");
    let range =
        json!({ "start": { "line": 0, "character": 0 }, "end": { "line": 1, "character": 6 } });
    assert_eq!(
        editor.ask("formatting"),
        json!([{ "range": range, "newText": "flag a\r\nflag b\r\n" }])
    );
    editor.open("a.wire", "flag  a =");
    assert_eq!(editor.ask("formatting"), json!([]));
}

#[test]
fn wrong_requests_are_refused_and_an_exit_without_shutdown_fails() {
    let mut editor = Editor::start(&[]);
    assert_eq!(editor.request("no/such", json!({})), Err("no method `no/such`".into()));
    assert!(editor.request("textDocument/hover", json!({ "position": 3 })).is_err());
    editor.notify("textDocument/didOpen", json!(7));
    editor.notify("exit", Json::Null);
    assert_eq!(editor.server.wait().unwrap().code(), Some(1));
}
