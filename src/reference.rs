//! A Markdown reference page for some Wire files, made from their doc comments.

use std::borrow::Cow;

use crate::load::LoadedFile;
use crate::syntax::ast::{Attribute, Class, Decl, DeclKind, Expr, ExprKind, Name, Param};
use crate::syntax::{Sources, Span, on_one_line};
use crate::value::Text;
use crate::value::escape::printable;

/// The page for the files. The comment at the top of the last one introduces it.
pub fn page(title: &str, files: &[&LoadedFile], sources: &Sources) -> String {
    let decls: Vec<_> = files.iter().flat_map(|file| &file.tree.decls).collect();
    let classes = decls.iter().filter_map(|decl| match &decl.kind {
        DeclKind::Class(class) => Some((*decl, class)),
        _ => None,
    });
    let mut page = Page { sources, text: String::new() };
    page.paragraph(&format!("# {}", code(title)));
    if let Some(main) = files.last() {
        page.paragraph(&prose(&opening_comment(&sources.file(main.id).text)));
    }
    let links: Vec<_> = classes.clone().map(|(_, class)| link(&class.name.text)).collect();
    page.paragraph(&links.join(", "));
    for (decl, class) in classes {
        page.class(decl, class);
    }

    let rows = page.rows(decls.iter().copied());
    if !rows.is_empty() {
        page.paragraph("## Other declarations");
        page.table(&rows);
    }
    printable(page.text.trim_end()).into_owned() + "\n"
}

struct Page<'a> {
    sources: &'a Sources,
    text: String,
}

impl Page<'_> {
    fn paragraph(&mut self, text: &str) {
        if !text.is_empty() {
            self.text += text;
            self.text += "\n\n";
        }
    }

    fn class(&mut self, decl: &Decl, class: &Class) {
        self.paragraph(&format!("## {}", code(&class.name.text)));
        self.paragraph(&prose(&decl.docs));
        let spellings = class.spellings.iter().map(|spelling| Text::decode(&spelling.bytes));
        let others = decl.attributes.iter().filter(|said| checked_against(said).is_none());
        let facts = [
            fact("Base", class.base.iter().map(|base| &base.text)),
            fact("In a map", spellings),
            fact("States", state_paths(&class.members)),
            fact("Attributes", others.map(|said| self.attribute(said))),
        ];
        self.paragraph(facts.concat().trim_end());
        if let Some(source) = decl.attributes.iter().find_map(checked_against) {
            self.paragraph(&format!("Checked against {}.", prose(&source)));
        }
        self.table(&self.rows(&class.members));
    }

    fn attribute(&self, attribute: &Attribute) -> String {
        let args: Vec<_> = attribute.args.iter().map(|arg| self.source(arg.span)).collect();
        let args = if args.is_empty() { String::new() } else { format!("({})", args.join(", ")) };
        format!("@{}{args}", attribute.name.text)
    }

    fn table(&mut self, rows: &str) {
        if !rows.is_empty() {
            self.paragraph(&format!("| Declaration | Meaning |\n|---|---|{rows}"));
        }
    }

    fn rows<'d>(&self, decls: impl IntoIterator<Item = &'d Decl>) -> String {
        let mut rows = String::new();
        for decl in decls {
            rows.extend(self.declaration(decl).map(|declaration| row(&declaration, &decl.docs)));
            if let DeclKind::Enum { name, .. } | DeclKind::Struct { name, .. } = &decl.kind {
                for (part, docs) in decl.parts().filter(|(_, docs)| !docs.is_empty()) {
                    rows += &row(&format!("{}.{}", name.text, part.text), docs);
                }
            }
        }
        rows
    }

    /// A declaration without its code, if a level's author may need it.
    fn declaration(&self, decl: &Decl) -> Option<String> {
        let is_documented = !decl.docs.is_empty();
        Some(match &decl.kind {
            DeclKind::Key { .. }
            | DeclKind::Flag { .. }
            | DeclKind::Output { .. }
            | DeclKind::UseFile(_, Some(_)) => self.source(decl.span),
            DeclKind::Input(input) => {
                let keyword = if input.is_action { "action" } else { "input" };
                let signature =
                    format!("{keyword} {}{}", input.name.text, self.params(&input.params));
                signature.trim_end_matches("()").into()
            }
            DeclKind::Fn(function) if is_documented || function.is_host => {
                let keyword = if function.is_host { "host fn" } else { "fn" };
                let result =
                    function.result.as_ref().map(|ty| format!(" -> {}", self.source(ty.span)));
                let params = self.params(&function.params);
                format!("{keyword} {}{params}{}", function.name.text, result.unwrap_or_default())
            }
            DeclKind::Const { .. } | DeclKind::Set { .. } if is_documented => {
                self.source(decl.span)
            }
            DeclKind::Enum { name, is_bits, variants } => {
                let variants = variants.iter().map(|v| self.with_value(&v.name.text, &v.value));
                braced(if *is_bits { "bits" } else { "enum" }, name, variants)
            }
            DeclKind::Struct { name, fields } => {
                let fields = fields.iter().map(|field| {
                    let marks: String =
                        field.attributes.iter().map(|mark| self.attribute(mark) + " ").collect();
                    format!("{marks}{}: {}", field.name.text, self.source(field.ty.span))
                });
                braced("struct", name, fields)
            }
            DeclKind::Entity(entity) if entity.name.text != "_" => {
                let last = entity.class.as_ref().map_or(entity.name.span, |class| class.span);
                format!("entity {}", self.source(entity.name.span.to(last)))
            }
            _ => return None,
        })
    }

    fn params(&self, params: &[Param]) -> String {
        let written = params.iter().map(|param| {
            let last = param.ty.as_ref().map_or(param.name.span, |ty| ty.span);
            self.source(param.name.span.to(last))
        });
        format!("({})", written.collect::<Vec<_>>().join(", "))
    }

    fn with_value(&self, name: &str, value: &Option<Expr>) -> String {
        value.as_ref().map_or(name.into(), |value| format!("{name} = {}", self.source(value.span)))
    }

    /// The source of a span, on one line.
    fn source(&self, span: Span) -> String {
        on_one_line(self.sources.text(span))
    }
}

/// A line of a table: what is declared, and what the source says about it.
fn row(declaration: &str, docs: &str) -> String {
    let cell = |text: &str| text.replace('|', "\\|").replace('\n', " ");
    format!("\n| {} | {} |", cell(&code(declaration)), cell(&prose(docs)))
}

/// The words of a `@checked`.
fn checked_against(attribute: &Attribute) -> Option<Cow<'_, str>> {
    match &attribute.args.first()?.kind {
        ExprKind::Text(bytes) if attribute.name.text == "checked" => Some(Text::decode(bytes)),
        _ => None,
    }
}

fn opening_comment(text: &str) -> String {
    let lines = text.lines().take_while(|line| !line.starts_with("///"));
    let comment: Vec<_> = lines.map_while(|line| line.strip_prefix("//")).map(str::trim).collect();
    comment.join("\n")
}

fn state_paths(members: &[Decl]) -> Vec<String> {
    let mut paths = vec![];
    for member in members {
        if let DeclKind::State { name, members, .. } = &member.kind {
            paths.push(name.text.clone());
            paths.extend(state_paths(members).iter().map(|inner| format!("{}.{inner}", name.text)));
        }
    }
    paths
}

fn braced(keyword: &str, name: &Name, parts: impl Iterator<Item = String>) -> String {
    format!("{keyword} {} {{ {} }}", name.text, parts.collect::<Vec<_>>().join(", "))
}

/// A sentence such as "States: `Up`, `Down`.", or nothing if there are no values.
fn fact(label: &str, values: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let values: Vec<_> = values.into_iter().map(|value| code(value.as_ref())).collect();
    if values.is_empty() { String::new() } else { format!("{label}: {}. ", values.join(", ")) }
}

fn link(class: &str) -> String {
    format!("[{}](#{})", code(class), class.to_lowercase())
}

/// A code span, fenced with more backticks than the text has in a row.
fn code(text: &str) -> String {
    let text = text.replace('\n', " ");
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let (fence, pad) = ("`".repeat(longest + 1), if longest > 0 { " " } else { "" });
    format!("{fence}{pad}{text}{pad}{fence}")
}

/// A doc comment is Markdown, but HTML in it stays text.
pub fn prose(docs: &str) -> String {
    let line = |line: &str| {
        // Only simple code spans are trusted to be code to a Markdown reader too.
        let is_simple = line.matches('`').count().is_multiple_of(2)
            && !line.contains("\\`")
            && !line.contains("``");
        let parts = line.split('`').enumerate().map(|(index, part)| {
            if is_simple && index % 2 == 1 { part.into() } else { part.replace('<', "&lt;") }
        });
        parts.collect::<Vec<String>>().join("`")
    };
    docs.lines().map(line).collect::<Vec<_>>().join("\n")
}
