//! Pins what each command prints. The pages under `tests/prompt` are written like the docs.

use std::path::Path;

use crate::docs::check_page;
use crate::support::{check_each, files, screen};

#[test]
fn transcripts() {
    check_each(files("tests/prompt", ".md"), check_page);
}

#[test]
fn whynot_finds_the_way_through_twenty_rooms() {
    let ask = |set: &str, typed: &str| {
        let args = ["repl", "temple.wire", "--set", set].map(String::from);
        screen(Path::new("examples/temple"), &args, &format!("trace off\n{typed}\n"))
    };
    let shown = ask("with_coffer=false", "fire west.chapel.Enter; whynot here == atrium");
    assert!(shown.contains("a player can `do west.hall.portcullis.far_lever.Pull`"), "{shown}");
    assert!(!shown.contains("sanctum"), "{shown}");
    let scenario = std::fs::read_to_string("examples/temple/coffer.test.yaml").unwrap();
    let steps = Vec::from_iter(scenario.lines().filter_map(|line| line.strip_prefix("  - ")));
    let shown = ask("with_coffer=true", &format!("{}\nwhynot escape", steps.join("\n")));
    assert!(
        shown.contains("fired by atrium.coffer, changed small_key.count from 1 to 0"),
        "{shown}"
    );
}

/// Each level has one softlock, which its steps reach.
#[test]
fn whynot_leads_to_the_cause_of_a_softlock() {
    let causes = [
        ("temple", "sanctum", "`keys -= 1` in coffer.Unlock"),
        ("arena", "out", "fired by Captain#22, cancelled the portal.Arrive"),
        ("plant", "power", "fired by big_press, changed hero.dropped from true to false"),
        ("hub", "leave", "fired by fanfare, changed renown.enabled from true to false"),
        ("heist", "getaway", "fired by countdown, ended it at `wait 50ms`"),
    ];
    for (name, goal, cause) in causes {
        let folder = Path::new("tests/prompt/stuck");
        let steps = std::fs::read_to_string(folder.join(format!("{name}.steps"))).unwrap();
        let args = ["repl".into(), format!("{name}.wire")];
        let shown = screen(folder, &args, &format!("trace off\n{steps}whynot {goal}\n"));
        let answer: Vec<_> = shown.lines().skip_while(|line| !line.starts_with('`')).collect();
        assert!(answer.iter().any(|line| line.contains(cause)) && answer.len() <= 25, "{shown}");
    }
}
