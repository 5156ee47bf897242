//! The language server, through the real protocol. `$` in a text marks the cursor.

use std::io::{BufRead, BufReader, Read, Write};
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
    offered: Json,
    /// The parameters of all that the server has sent unasked.
    published: Vec<Json>,
}

impl Editor {
    /// One that understands all that the server can say, but for the versions of edits.
    fn start(files: &[(&str, &str)]) -> Self {
        let (formats, kinds) = (["markdown"], json!({ "valueSet": [1] }));
        let completion = json!({ "completionItem": { "documentationFormat": formats }, "completionItemKind": kinds });
        let document = json!({
            "hover": { "contentFormat": formats },
            "completion": completion,
            "documentSymbol": { "hierarchicalDocumentSymbolSupport": true, "symbolKind": kinds },
            "publishDiagnostics": { "relatedInformation": true },
            "rename": { "prepareSupport": true },
        });
        Self::with(json!({ "textDocument": document }), "", files)
    }

    fn with(capabilities: Json, root: &str, files: &[(&str, &str)]) -> Self {
        let mut command = plain_command();
        command.arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut server = command.spawn().unwrap();
        let (input, output) = (server.stdin.take().unwrap(), server.stdout.take().unwrap());
        let (output, folder) = (BufReader::new(output), folder_with(files));
        let (place, offered) = (Json::Null, Json::Null);
        let mut editor = Self { server, input, output, folder, place, offered, published: vec![] };
        let params = json!({ "capabilities": capabilities, "rootUri": editor.uri(root) });
        editor.offered = editor.request("initialize", params).unwrap()["capabilities"].take();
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

    fn write(&mut self, body: &[u8]) {
        write!(self.input, "Content-Length: {}\r\n\r\n", body.len()).unwrap();
        self.input.write_all(body).unwrap();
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
                Message::Request(request) => self.published.push(request.params),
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
        ("OnSpawn { cancel lamp.$ }", "Light", "Burn"),
        ("entity b { state Up for 1s then $\n state Down { } }", "Down", "lamp"),
        ("entity b { lag: time; state Up for $ then Up }", "lag", "class"),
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

const TOWERS: &str = r#"class Tower {
    size: int
    entity bell: Lamp { }
    entity rope { OnSpawn -> bell.Light }
}
entity north: Tower { entity bell { lit = true } }
"#;

#[test]
fn a_part_is_renamed_in_every_declaration_and_path() {
    let uses =
        "OnSpawn { fire north.be$ll.Light; fire \"north.bell\".Light; fire \"*.bell\".Light }";
    let mut editor = Editor::on(&format!("{TOWERS}{uses}"));
    assert_eq!(places(&editor.ask("definition")), ["level:18:11"]);
    let words = ["18:11", "19:29", "21:29", "22:21", "22:45", "22:66"];
    assert_eq!(editor.rename("gong").unwrap(), words.map(|at| format!("level:{at}")));
    assert!(editor.rename("rope").is_err());
    let mut editor = Editor::on(&format!("{TOWERS}OnSpawn -> \"nor$th.*\".Light"));
    assert_eq!(editor.rename("south").unwrap(), ["level:21:7", "level:22:12"]);
}

#[test]
fn a_part_is_renamed_in_the_paths_of_spawned_owners_and_of_modules() {
    let carts = r#"class Cart { entity wh$eel { input Turn { } } }
class Mill { entity wheel { input Turn { } } }
entity van: Cart
OnSpawn { spawn Cart { name = "cart" }; spawn Mill { name = "mill" } }
OnSpawn -> "cart.wheel".Turn
OnSpawn -> "mill.wheel".Turn
OnSpawn -> "van.wheel".Turn"#;
    for user in ["", "use \"carts.wire\" as yard"] {
        let plain = carts.replace('$', "");
        let mut editor = Editor::start(&[("carts.wire", &plain), ("level.wire", user)]);
        editor.open("carts.wire", carts);
        assert_eq!(editor.rename("tyre").unwrap(), ["carts:0:20", "carts:4:17", "carts:6:16"]);
    }
}

const LAMPS: &str = r#"entity row[i in 0..3]: Lamp if i != 1 {
    origin = (i, 0, 0)
    entity wick[k in 0..2] { OnSpawn { print i + k } }
}
"#;

#[test]
fn a_row_and_its_variable_are_renamed() {
    let uses = "OnSpawn { fire r$ow[0].Light; fire \"row[2]\".Light; remove \"row[*].wick[0]\" }";
    let mut editor = Editor::on(&format!("{LAMPS}{uses}"));
    assert_eq!(places(&editor.ask("definition")), ["level:16:7"]);
    let words = ["16:7", "20:15", "20:35", "20:58"];
    assert_eq!(editor.rename("line").unwrap(), words.map(|at| format!("level:{at}")));
    let mut editor = Editor::on(&LAMPS.replace("(i,", "($i,"));
    let words = ["16:11", "16:31", "17:14", "18:45"];
    assert_eq!(editor.rename("n").unwrap(), words.map(|at| format!("level:{at}")));
    assert!(editor.rename("k").is_err());
}

#[test]
fn what_a_row_has_is_offered() {
    let mut editor = Editor::start(&[]);
    for (typed, offered) in [
        ("OnSpawn -> row.$", "Light"),
        ("OnSpawn -> row[0].$", "Light"),
        ("OnSpawn { print row[0].$ }", "wick"),
        ("OnSpawn { print row.$ }", "len"),
        ("entity b[number in 0..2] { OnSpawn { print $ } }", "number"),
    ] {
        editor.open("level.wire", &format!("{LEVEL}{LAMPS}{typed}"));
        let items = editor.ask("completion");
        assert!(items.as_array().unwrap().iter().any(|item| item["label"] == offered), "{typed}");
    }
}

#[test]
fn parts_and_owners_are_offered() {
    let mut editor = Editor::start(&[]);
    for (typed, offered, absent) in [
        ("OnSpawn -> north.$", "bell", "size"),
        ("OnSpawn -> north.bell.$", "Light", "rope"),
        ("OnSpawn -> \"north.$\"", "rope", "lamp"),
        ("north.$", "bell", "size"),
        ("OnSpawn { print north.$ }", "rope", "lit"),
        ("entity b: Tower { entity c { OnSpawn { print $ } } }", "size", "lit"),
        ("entity b: Tower { entity c { OnSpawn -> $ } }", "outer", "lit"),
        ("entity b: Tower { entity c { OnSpawn { print outer.$ } } }", "rope", "outer"),
        ("OnSpawn { spawn Tower { $ } }", "size", "bell"),
    ] {
        editor.open("level.wire", &format!("{LEVEL}{TOWERS}{typed}"));
        let items = editor.ask("completion");
        let has = |label: &str| items.as_array().unwrap().iter().any(|item| item["label"] == label);
        assert!(has(offered) && !has(absent), "{typed}\n{items}");
    }
}

#[test]
fn rename_reaches_timeouts_and_cancels() {
    let source = "entity e {\nstate Up for 1s then Down\nhistory state Down { }\ninput Go { cancel self.Go }\n}";
    for (name, places) in [("Down", ["a:1:21", "a:2:14"]), ("Go", ["a:3:23", "a:3:6"])] {
        let mut editor = Editor::start(&[("a.wire", source)]);
        editor.open("a.wire", &source.replacen(name, &format!("${name}"), 1));
        assert_eq!(editor.rename("Other").unwrap(), places);
    }
}

#[test]
fn rename_refuses_what_would_change_the_meaning() {
    for (typed, name, reason) in [
        ("print la$mp", "gate", "`gate` is declared twice"),
        ("let a = 1; let $b = 2; print a + b", "a", "`a` is taken"),
        ("print la$mp", "two words", "cannot be a name"),
        ("print gate.tra$vel", "span", "is also in std.logic"),
        ("print gate.ori$gin", "place", "is built in"),
        ("print la$mp }\nuse \"gone.wire\"\nOnSpawn {", "bulb", "cannot be read"),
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

#[test]
fn a_rename_reads_the_files_as_they_are_now() {
    let mut editor = Editor::start(&[("part.wire", "flag coins\nflag alarm")]);
    editor.open("main.wire", "use \"part.wire\"\nOnSpawn { co$ins = true }");
    assert_eq!(places(&editor.ask("definition")), ["part:0:5"]);
    let folder = editor.folder.path().to_owned();
    let part = folder.join("part.wire");

    // Neither its size nor its time shows this change.
    let time = part.metadata().unwrap().modified().unwrap();
    std::fs::write(&part, "flag alarm\nflag coins").unwrap();
    std::fs::File::options().write(true).open(&part).unwrap().set_modified(time).unwrap();
    std::fs::write(folder.join("new.wire"), "use \"part.wire\"\ngoal g: coins").unwrap();
    assert_eq!(editor.rename("gold").unwrap(), ["main:1:10", "new:1:8", "part:1:5"]);

    std::fs::write(&part, "\n\nflag coins").unwrap();
    assert_eq!(places(&editor.ask("definition")), ["part:2:5"]);
}

#[test]
fn no_edit_is_made_of_text_that_has_missed_a_change() {
    let mut editor = Editor::start(&[]);
    editor.open("a.wire", "flag  co$ins");
    let document = json!({ "uri": editor.uri("a.wire"), "version": 2 });
    let change = |change: Json| json!({ "textDocument": document, "contentChanges": [change] });
    editor.notify("textDocument/didChange", change(json!({ "range": 1, "text": "x" })));
    assert!(editor.rename("gold").unwrap_err().contains("was lost"));
    let logged = editor.published.last().unwrap()["message"].as_str().unwrap();
    assert!(logged.starts_with("cannot read `textDocument/didChange`"));
    editor.notify("textDocument/didChange", change(json!({ "text": "flag coins" })));
    assert_eq!(editor.rename("gold").unwrap(), ["a:0:5"]);
}

#[test]
fn workspace_folders_come_and_go() {
    let files =
        [("lib/part.wire", "flag coins"), ("b/b.wire", "use \"../lib/part.wire\"\ngoal g: coins")];
    let mut editor = Editor::with(json!({}), "a", &files);
    editor.open("a/a.wire", "use \"../lib/part.wire\"\ngoal g: co$ins");
    assert_eq!(editor.errors("a/a.wire").len(), 1);
    let folders = json!(["lib", "b"].map(|name| json!({ "uri": editor.uri(name), "name": name })));
    let method = "workspace/didChangeWorkspaceFolders";
    editor.notify(method, json!({ "event": { "added": folders, "removed": [] } }));
    assert_eq!(editor.errors("a/a.wire").len(), 0);
    assert_eq!(editor.rename("gold").unwrap(), ["a:1:8", "b:1:8", "part:0:5"]);
    editor.notify(method, json!({ "event": { "added": [], "removed": folders } }));
    assert_eq!(editor.errors("a/a.wire").len(), 1);
}

#[test]
fn positions_count_a_byte_order_mark() {
    let mut editor = Editor::start(&[]);
    editor.open("a.wire", "\u{feff}flag  coins$: int = nope");
    assert_eq!(editor.errors("a.wire")[0]["range"]["start"]["character"], 20);
    assert_eq!(editor.ask("documentSymbol")[0]["selectionRange"]["start"]["character"], 7);
    assert_eq!(editor.rename("gold").unwrap(), ["a:0:7"]);
    let edit = &editor.ask("formatting")[0];
    assert_eq!(edit["range"]["end"]["character"], 24);
    assert_eq!(edit["newText"], "\u{feff}flag coins: int = nope\n");
    editor.open("a.wire", "\u{feff}flag coins\n");
    assert_eq!(editor.ask("formatting"), json!([]));
}

#[test]
fn an_address_need_not_be_escaped() {
    let mut editor = Editor::start(&[("[old] tür/part.wire", "flag coins")]);
    editor.open("[old] tür/a.wire", "use \"part.wire\"\ngoal g: co$ins");
    assert_eq!(places(&editor.ask("definition")), ["part:0:5"]);
}

#[test]
fn a_message_that_cannot_be_read_spoils_only_itself() {
    let mut editor = Editor::start(&[]);
    for (body, code) in [(&b"{ no"[..], -32700), (b"\xFF", -32700), (b"[]", -32600)] {
        editor.write(body);
        let mut header = String::new();
        while !header.ends_with("\r\n\r\n") {
            editor.output.read_line(&mut header).unwrap();
        }
        let length = header.trim().strip_prefix("Content-Length: ").unwrap().parse().unwrap();
        let answer: Json = serde_json::from_reader(editor.output.by_ref().take(length)).unwrap();
        assert_eq!((&answer["id"], &answer["error"]["code"]), (&Json::Null, &json!(code)));
    }

    editor.open("a.wire", "flag a = \"?\"; flag $b");
    let range = ["start", "end"]
        .map(|end| (end, json!({ "line": 0, "character": 10 + usize::from(end == "end") })));
    let params = json!({
        "textDocument": { "uri": editor.uri("a.wire"), "version": 2 },
        "contentChanges": [{ "range": Json::from_iter(range), "text": "HALFHALF" }],
    });
    let change = json!({ "jsonrpc": "2.0", "method": "textDocument/didChange", "params": params });
    editor.write(change.to_string().replace("HALF", r"\ud83d").as_bytes());
    editor.place["position"]["character"] = json!(20);
    assert_eq!(editor.rename("c").unwrap(), ["a:0:20"]);
    let options = json!({ "tabSize": 4, "insertSpaces": true });
    assert!(editor.ask_with("formatting", "options", options).unwrap_err().contains("broken"));
}

#[test]
fn an_editor_gets_only_what_it_says_that_it_understands() {
    let mut editor = Editor::with(json!({}), "", &[]);
    assert_eq!(editor.offered["renameProvider"], true);
    editor.open("level.wire", &format!("{LEVEL}flag opened\nOnSpawn {{ print lamp.l$it }}"));
    let hover =
        json!({ "kind": "plaintext", "value": "// in Lamp\nlit: bool\n\nWhether it shines." });
    assert_eq!(editor.ask("hover")["contents"], hover);
    assert_eq!(editor.errors("level.wire")[0]["relatedInformation"], Json::Null);
    assert_eq!(editor.published[0]["version"], Json::Null);

    let outline = editor.ask("documentSymbol");
    assert_eq!(
        (&outline[1]["name"], &outline[1]["containerName"]),
        (&json!("Calm"), &json!("Mood"))
    );
    assert_eq!(places(&json!([outline[1]["location"]])), ["level:1:12"]);
    editor.open("level.wire", &format!("{LEVEL}OnSpawn {{ lamp.mood = $ }}"));
    let items = editor.ask("completion");
    for item in outline.as_array().unwrap().iter().chain(items.as_array().unwrap()) {
        assert!(
            item["kind"].as_u64().unwrap() <= 18 && !item["documentation"].is_object(),
            "{item}"
        );
    }
}

#[test]
fn an_editor_that_can_gets_versions_and_watches_files() {
    let workspace = json!({
        "workspaceEdit": { "documentChanges": true },
        "didChangeWatchedFiles": { "dynamicRegistration": true },
    });
    let mut editor = Editor::with(json!({ "workspace": workspace }), "", &[("b.wire", "flag b")]);
    editor.open("a.wire", "use \"b.wire\"\ngoal g: $b");
    let edit = editor.ask_with("rename", "newName", json!("c")).unwrap();
    let documents = edit["documentChanges"].as_array().unwrap().iter().map(|c| &c["textDocument"]);
    let mut versions: Vec<_> =
        documents.map(|d| (d["uri"].as_str(), d["version"].as_i64())).collect();
    versions.sort();
    let uris = [editor.uri("a.wire"), editor.uri("b.wire")];
    assert_eq!(versions, [(Some(&*uris[0]), Some(1)), (Some(&*uris[1]), None)]);
    let registration = &editor.published[0]["registrations"][0];
    assert_eq!(registration["method"], "workspace/didChangeWatchedFiles");
}

#[test]
fn a_campaign_is_one_game_to_the_editor() {
    let town =
        "flag boots\nentity gate { }\naction Go if boots { remove gate; leave \"cave.wire\" }";
    let cave = "flag boots\nentity gate { }\nOnSpawn { boots = true; remove gate }";
    let mut editor = Editor::start(&[("town.wire", town), ("cave.wire", cave)]);
    editor.open("cave.wire", &cave.replacen("boots", "bo$ots", 1));
    assert_eq!(editor.rename("shoes").unwrap(), ["cave:0:5", "cave:2:10", "town:0:5", "town:2:13"]);
    editor.open("cave.wire", &cave.replacen("gate", "ga$te", 1));
    assert_eq!(editor.rename("door").unwrap(), ["cave:1:7", "cave:2:31"]);
    editor.open("town.wire", &town.replace("cave", "ca$ve"));
    assert_eq!(places(&editor.ask("definition")), ["cave:0:0"]);
    editor.open("cave.wire", "flag boots: int");
    let [clash] = &editor.errors("cave.wire")[..] else { panic!() };
    assert_eq!(clash["code"], "flag-clash");
}

const CRYPT: &str = "class Lever { }\nentity gate { input Open { } }\naction Search { }";
const TEMPLE: &str = "use \"rooms/crypt.wire\" as crypt
entity gate: crypt.Lever
OnSpawn -> crypt.gate.Open
OnSpawn -> \"crypt.gate\".Open
";

#[test]
fn a_module_and_its_names_are_renamed_apart_from_their_namesakes() {
    let mut editor = Editor::start(&[("rooms/crypt.wire", CRYPT), ("temple.wire", TEMPLE)]);
    editor.open("rooms/crypt.wire", &CRYPT.replace("gate", "ga$te"));
    assert_eq!(editor.errors("rooms/crypt.wire").len(), 0);
    assert_eq!(editor.rename("door").unwrap(), ["crypt:1:7", "temple:2:17", "temple:3:18"]);
    editor.open("temple.wire", &TEMPLE.replace("crypt.Lever", "cry$pt.Lever"));
    let places = ["temple:0:26", "temple:1:13", "temple:2:11", "temple:3:12"];
    assert_eq!(editor.rename("tomb").unwrap(), places);
}

#[test]
fn completion_after_a_module_offers_what_it_declares() {
    let mut editor = Editor::start(&[("rooms/crypt.wire", CRYPT)]);
    for (typed, offered, absent) in [
        ("OnSpawn { print $ }", "crypt", "Lever"),
        ("OnSpawn { print crypt.$ }", "gate", "self"),
        ("OnSpawn { fire crypt.$ }", "Search", "Open"),
        ("OnSpawn { fire crypt.$ }", "gate", "Lever"),
        ("entity spare: crypt.$", "Lever", "gate"),
    ] {
        editor.open("temple.wire", &format!("{TEMPLE}{typed}"));
        let items = editor.ask("completion");
        let has = |label: &str| items.as_array().unwrap().iter().any(|item| item["label"] == label);
        assert!(has(offered) && !has(absent), "{typed}\n{items}");
    }
}
