//! Runs the examples in Markdown pages. Each page gets a folder with a copy of `examples/`.
//!
//! A `wire` block must pass `check`, and a `wire,fragment` block must parse. Any block with
//! `file=NAME` is saved for later blocks. In a `console` block the lines `$ tickwire ...` and
//! `$ cd ...` are run. A `repl,level=PATH` block of `> command` lines is replayed at the prompt,
//! and `repl,continued` goes on from the one before. In output, `...` stands for any lines.

use std::path::{Path, PathBuf};

use crate::support::{check_each, files, folder_with, same, screen, text, tickwire, write};

#[test]
fn pages() {
    let mut pages = files("docs", ".md");
    pages.extend(files("examples", ".md"));
    pages.extend(
        ["README.md", "CONTRIBUTING.md"].map(PathBuf::from).into_iter().filter(|p| p.exists()),
    );
    check_each(pages, check_page);
}

pub fn check_page(path: &Path) -> Result<(), String> {
    let folder = folder_with(&[]);
    for file in files("examples", "") {
        write(&folder.path().join(&file), &std::fs::read(&file).unwrap());
    }
    let mut page = Page { folder: folder.path().to_owned(), prompt: Prompt::default() };
    let failures: Vec<_> = blocks(&text(&std::fs::read(path).unwrap()))
        .iter()
        .filter_map(|block| Some(format!("line {}: {}", block.line, page.run(block).err()?)))
        .collect();
    if failures.is_empty() { Ok(()) } else { Err(failures.join("\n")) }
}

struct Block {
    line: usize,
    tags: Vec<String>,
    text: String,
}

impl Block {
    fn has(&self, tag: &str) -> bool {
        self.tags.iter().any(|own| own == tag)
    }

    fn option(&self, name: &str) -> Option<&str> {
        self.tags.iter().find_map(|tag| tag.strip_prefix(name)?.strip_prefix('='))
    }
}

fn blocks(page: &str) -> Vec<Block> {
    let (mut lines, mut blocks) = ((1..).zip(page.lines()), vec![]);
    while let Some((line, start)) = lines.next() {
        let Some((margin, tags)) = start.split_once("```").filter(|s| s.0.trim().is_empty()) else {
            continue;
        };
        let body = lines.by_ref().map(|line| line.1).take_while(|line| line.trim() != "```");
        let text =
            body.flat_map(|line| [line.strip_prefix(margin).unwrap_or(line), "\n"]).collect();
        blocks.push(Block { line, tags: tags.split(',').map(Into::into).collect(), text });
    }
    blocks
}

struct Page {
    folder: PathBuf,
    prompt: Prompt,
}

/// The latest session at the prompt, so far.
#[derive(Default)]
struct Prompt {
    args: Vec<String>,
    typed: String,
    shown: String,
}

impl Page {
    fn run(&mut self, block: &Block) -> Result<(), String> {
        let name = block.option("file").unwrap_or("block.wire");
        write(&self.folder.join(name), block.text.as_bytes());
        match block.tags[0].as_str() {
            "wire" if block.has("fragment") => self.succeeds("fmt", "block.wire", block),
            "wire" if block.has("broken") => Ok(()),
            "wire" => self.succeeds("check", name, block),
            "console" => self.console(&block.text),
            "repl" => self.repl(block),
            _ => Ok(()),
        }
    }

    fn succeeds(&self, subcommand: &str, name: &str, block: &Block) -> Result<(), String> {
        write(&self.folder.join(name), block.text.as_bytes());
        let done = tickwire().current_dir(&self.folder).args([subcommand, name]).output().unwrap();
        if done.status.success() { Ok(()) } else { Err(text(&done.stderr)) }
    }

    fn console(&mut self, block: &str) -> Result<(), String> {
        for part in format!("\n{block}").split("\n$ ").skip(1) {
            let (line, expected) = part.split_once('\n').unwrap_or((part, ""));
            match shlex::split(line).ok_or("a quote is not closed")?.as_slice() {
                [command, folder] if command == "cd" => self.folder.push(folder),
                [command, args @ ..] if command == "tickwire" => {
                    compare(line, expected, &screen(&self.folder, args, ""))?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn repl(&mut self, block: &Block) -> Result<(), String> {
        if !block.has("continued") {
            let words = shlex::split(block.option("level").unwrap_or("")).unwrap();
            self.prompt =
                Prompt { args: [vec!["repl".into()], words].concat(), ..Prompt::default() };
        }
        let mut expected = String::new();
        for line in block.text.split_inclusive('\n') {
            match line.strip_prefix("> ").or(line.strip_prefix(". ")) {
                Some(command) => self.prompt.typed += command,
                None => expected += line,
            }
        }
        let shown = screen(&self.folder, &self.prompt.args, &self.prompt.typed);
        let earlier = std::mem::replace(&mut self.prompt.shown, shown.clone());
        compare("the prompt", &expected, shown.strip_prefix(&earlier).unwrap_or(&shown))
    }
}

/// Blank lines do not count.
fn compare(what: &str, expected: &str, actual: &str) -> Result<(), String> {
    let [expected, actual] = [expected, actual]
        .map(|text| text.lines().map(str::trim_end).filter(|l| !l.is_empty()).collect::<Vec<_>>());
    if fits(&expected, &actual) {
        Ok(())
    } else {
        same(what, &expected.join("\n"), &actual.join("\n"))
    }
}

fn fits(expected: &[&str], actual: &[&str]) -> bool {
    match expected.iter().position(|line| line.trim() == "...") {
        None => expected == actual,
        Some(gap) => {
            actual.starts_with(&expected[..gap])
                && (gap..=actual.len()).any(|from| fits(&expected[gap + 1..], &actual[from..]))
        }
    }
}
