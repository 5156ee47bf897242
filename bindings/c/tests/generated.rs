//! The header is made from the Rust source, and the declarations for Lua and C# from the header.
//! `TICKWIRE_BLESS=1 cargo test -p tickwire-c` rewrites them.

#![allow(clippy::unwrap_used)]

use std::fs;
use std::sync::LazyLock;

fn header() -> &'static str {
    static HEADER: LazyLock<String> = LazyLock::new(generate);
    &HEADER
}

/// cbindgen cannot see through a generic alias, so it reads a copy of the source without those.
fn generate() -> String {
    let (root, mut source) = (fs::read_to_string("src/lib.rs").unwrap(), String::new());
    for name in root.lines().filter_map(|line| line.strip_prefix("mod ")?.strip_suffix(';')) {
        let module = fs::read_to_string(format!("src/{name}.rs")).unwrap();
        source += &format!("mod {name} {{ {} }}", module.replace(": Out<", ": NonNull<"));
    }
    let copy = concat!(env!("CARGO_TARGET_TMPDIR"), "/interface.rs");
    fs::write(copy, source).unwrap();
    let (config, mut bytes) = (cbindgen::Config::from_file("cbindgen.toml").unwrap(), vec![]);
    cbindgen::Builder::new()
        .with_config(config)
        .with_src(copy)
        .generate()
        .unwrap()
        .write(&mut bytes);
    // Only the struct that refers to itself needs a tag.
    let text = String::from_utf8(bytes).unwrap();
    text.replace("struct {\n  TickwireKind", "struct TickwireValue {\n  TickwireKind")
        .replace("  const TickwireValue *items;", "  const struct TickwireValue *items;")
}

fn require(path: &str, text: &str) {
    if std::env::var_os("TICKWIRE_BLESS").is_some() {
        fs::write(path, text).unwrap();
    }
    let kept = fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    assert!(kept == text, "{path} is out of date; run `TICKWIRE_BLESS=1 cargo test -p tickwire-c`");
}

/// The header's declarations, each on one line, less the functions that the folder's code never calls.
fn declarations(folder: &str, generated: &str) -> Vec<String> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let sources = paths.filter(|path| path.is_file() && !path.ends_with(generated));
    let code: String = sources.map(|path| fs::read_to_string(path).unwrap()).collect();
    let (header, mut all, mut open) = (header(), vec![], String::new());
    for line in header.split_once("*/").unwrap().1.lines().map(str::trim) {
        if let Some((name, value)) = line.strip_prefix("#define ").and_then(|it| it.split_once(' '))
        {
            all.push(format!("enum {{ {name} = {value} }};"));
        } else if !["#", "//", "extern", "}  //"].iter().any(|start| line.starts_with(start)) {
            open = format!("{open} {line}").trim().into();
            if line.ends_with(';') && open.contains('{') == open.contains('}') {
                all.push(std::mem::take(&mut open));
            }
        }
    }
    let is_called =
        |name: &str| ["(", ",", ")"].iter().any(|end| code.contains(&format!("{name}{end}")));
    all.retain(|it| function(it).is_none_or(|((_, name), _)| is_called(name)));
    all
}

/// A type, and a name.
type Named<'a> = (&'a str, &'a str);

fn named(text: &str) -> Named<'_> {
    let (ty, name) = text.split_at(text.rfind([' ', '*']).unwrap() + 1);
    (ty.trim(), name)
}

fn function(declaration: &str) -> Option<(Named<'_>, Vec<Named<'_>>)> {
    let (head, params) = declaration.strip_suffix(");")?.split_once('(')?;
    let params = params.split(", ").filter(|&param| param != "void");
    (!head.starts_with("typedef")).then(|| (named(head), params.map(named).collect()))
}

fn csharp_type((ty, name): Named) -> String {
    let plain = match (ty, name) {
        ("const TickwireValue *", "args") => "NativeValue[]",
        ("const TickwireValue *", _) => "ref NativeValue",
        ("TickwireString" | "const void *", _) => "byte[]",
        ("const char *" | "void *", _) => "IntPtr",
        ("TickwireValue", _) => "NativeValue",
        ("TickwireStatus", _) => "Status",
        ("TickwireIfChanged", _) => "IfChanged",
        ("TickwireFunction" | "TickwireListener", _) => ty,
        ("TickwireEntity" | "uint32_t", _) => "uint",
        ("int64_t", _) => "long",
        ("size_t", _) => "UIntPtr",
        // A C# `bool` would be passed as four bytes.
        ("bool", _) => "byte",
        _ if ty.ends_with(" *") => {
            return format!("out {}", csharp_type((&ty[..ty.len() - 2], "")));
        }
        _ if ty == "uint64_t" || ty.starts_with("Tickwire") => "ulong",
        _ => panic!("no C# type for `{ty}`"),
    };
    plain.into()
}

#[test]
fn the_header_is_current() {
    require("include/tickwire.h", header());
}

#[test]
fn the_declarations_for_lua_are_current() {
    let all = declarations("../love/tickwire", "declarations.lua").join("\n");
    let top = "-- Generated from tickwire.h.\n-- luacheck: no max line length";
    require("../love/tickwire/declarations.lua", &format!("{top}\nreturn [[\n{all}\n]]\n"));
}

#[test]
fn the_declarations_for_csharp_are_current() {
    let mut text = String::from(
        "// <auto-generated>From tickwire.h.</auto-generated>\n\nusing System;\n\
         using System.Runtime.InteropServices;\n\nnamespace Tickwire\n{\n    \
         internal static partial class Native\n    {\n",
    );
    for declaration in declarations("../csharp/Tickwire", "Declarations.cs") {
        let Some((head, params)) = function(&declaration) else { continue };
        let params = params.iter().map(|&param| format!("{} {}", csharp_type(param), param.1));
        let (result, name, params) = (csharp_type(head), head.1, Vec::from_iter(params).join(", "));
        text += "        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]\n";
        text += &format!("        internal static extern {result} {name}({params});\n");
    }
    require("../csharp/Tickwire/Declarations.cs", &(text + "    }\n}\n"));
}
