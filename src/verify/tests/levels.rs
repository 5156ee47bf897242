//! Small random levels, from grammars.
//!
//! A rule is a name and its text, which goes on over indented lines. In the text, `$name` is any
//! rule of that name, `§` is a number for this use of the rule, and what stands in `[[ ]]` moves to
//! the top level.

use crate::runtime::Generator;

pub const CLOCKS: &str = include_str!("clocks.txt");
pub const TANGLES: &str = include_str!("tangles.txt");
pub const RELAYS: &str = include_str!("relays.txt");

pub struct Grammar(Vec<(&'static str, String)>);

impl Grammar {
    pub fn new(text: &'static str) -> Self {
        let mut rules: Vec<(&str, String)> = vec![];
        for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with("//")) {
            match line.split_once(' ').unwrap_or((line, "")) {
                ("", more) => rules.last_mut().unwrap().1 += &format!("\n{}", more.trim()),
                (name, text) => rules.push((name, text.into())),
            }
        }
        Self(rules)
    }

    pub fn level(&self, seed: u64) -> String {
        self.level_from("start", seed)
    }

    pub fn level_from(&self, rule: &str, seed: u64) -> String {
        let (mut generator, mut declarations) = (Generator::new(seed), vec![]);
        let start = self.expand(rule, &mut generator, &mut declarations, &mut 0);
        declarations.push(start);
        // Rules that share a declaration each bring it along.
        let unique = indexmap::IndexSet::<_, rustc_hash::FxBuildHasher>::from_iter(declarations);
        Vec::from_iter(unique).join("\n")
    }

    fn expand(
        &self,
        name: &str,
        random: &mut Generator,
        hoisted: &mut Vec<String>,
        uses: &mut u32,
    ) -> String {
        let choices = Vec::from_iter(self.0.iter().filter(|rule| rule.0 == name));
        assert!(!choices.is_empty(), "there is no rule `{name}`");
        *uses += 1;
        let mut text = choices[random.up_to(choices.len() as u64 - 1) as usize]
            .1
            .replace('§', &uses.to_string());
        while let Some(start) = text.find('$') {
            let inner = text[start + 1..].split(|c: char| !c.is_ascii_lowercase()).next().unwrap();
            let (end, expansion) = (start + inner.len(), self.expand(inner, random, hoisted, uses));
            text.replace_range(start..=end, &expansion);
        }
        while let Some((start, end)) = text.find("[[ ").zip(text.find(" ]]")) {
            hoisted.push(text[start + 3..end].into());
            text.replace_range(start..end + 3, "");
        }
        text.trim().into()
    }
}
