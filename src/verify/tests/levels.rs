//! Small random levels, from a grammar in which `$name` stands for any of that name's lines.

use crate::runtime::Draw;
use crate::runtime::random::Generator;

const LEVEL: &str = r#"
flag p
flag q
regional flag r
flag n: int = $first
flag m: int
flag bag: list<int>
flag pet: Imp?
flag wired

class Box {
    on: bool
    count: int
    link: target
    output OnPing(level: int)
    input Use(mode: UseType) { $own }
    input Put(level: int) { $own; $level }
    state A { $member }
    state B { $member }
    $member
}
class Imp { name = "imp"; fed: bool; $imp }

entity a: Box { link = "$name"; shape = sphere(1) }
entity b: Box $if { link = "$name"; $listener }
entity plate { origin = (5, 0, 0); shape = sphere(1); trigger = true; $plate }

fn flip() { $set }
fn is_set() -> bool { return $test }

action One if $test { $do }
action Two(pick: 0..2) if $test { let level = pick; $do; $level }
$top
$top
goal won: $test && $test
invariant sound: $test || $test || $test
"#;

const RULES: &str = r#"
first 0
first 0
first random(0..=1)
flag p
flag q
flag r
number n
number m
box a
box b
name a
name b
name imp
name !activator
name *
if
if if !q
ticks 1t
ticks 2t
ticks ticks(n)
test $flag
test !$flag
test $number == 1
test $number < 2
test a.on
test a in B
test b in A
test a.count == 0
test bag.contains(1)
test pet == none
test all(Imp).any(|imp| imp.fed)
test a.origin.x > 0
test find("b").is_empty()
set $flag = true
set $flag = !$flag
set $flag = $test
set $number = ($number + 1) % 3
set $number = 0
set a.on = !a.on
set if bag.len() < 2 { bag.push(n) } else { bag.clear() }
set if chance(0.5) { $flag = true }
set $number = random(0..=1)
level $number = level
level if level == 1 { $set }
level print level
level wait 1t; $number = level
do $set
do $set
do $set; $set
do if $test { $set } else { $do }
do if $test { return }; $do
do flip()
do if is_set() { $set }
do fire $box
do fire "$name" by $box
do fire $box.Put($number)
do if !$flag { $later }
do if pet == none { pet = spawn Imp { } }
do remove pet
do remove b
do a.paused = !a.paused
do a.origin.x = 5 - a.origin.x
do plate.parent = a
do if !wired { wired = true; wire a.OnPing$wire }
do unwire a.OnPing -> b.Use
do emit a.OnPing($number)
do reenter()
do print 6 / ($number - 2)
do print bag[0]; $set
do change(a, "count", Replace, "{n}")
do a.link = "$name"
later p = true; q = true; r = true; fire $box.Put($number) after $ticks
later p = true; q = true; r = true; let kept = $number; wait $ticks; $number = kept; $set
later p = true; q = true; r = true; wait until $test within 2t; $set
later p = true; q = true; r = true; for i in 0..2 { wait 1t; $set }
wire  -> b.Use once
wire (level) if level > 0 -> b.Put(level)
own on = !on
own count = (count + 1) % 2
own goto B
own if on { goto A }
own if activator == b { $set }
own if caller == a { $set }
own emit OnPing(count)
own if !on { on = true; fire link after $ticks }
own cancel
own $set
member
member
member action Poke if $test { $own }
member every 2t { $own }
member when $test { $own }
member OnPing(level) { $set }
member OnTick { if $test { $set } }
imp action Feed { fed = true }
imp input Use(mode: UseType) { $set; remove self }
imp OnSpawn { wait 2t; $set; remove self }
imp OnRemove { $set }
imp a.OnPing(level) { fed = level == 1 }
listener
listener a.OnPing(level) if level == 1 -> a.Use once
listener a.OnPing(level) { $level }
plate
plate OnTriggerEnter(other) { $set }
plate OnTriggerExit(other) -> a
top
top every 3t { $do }
top when $test { $do }
top OnSpawn { wait $ticks; $do }
top OnSpawn { wait until $test; $do }
"#;

pub fn random_level(seed: u64) -> String {
    let (mut text, mut generator) = (LEVEL.to_owned(), Generator::new(seed));
    while let Some(start) = text.find('$') {
        let name = text[start + 1..].split(|c: char| !c.is_ascii_lowercase()).next().unwrap();
        let rules = RULES.lines().map(|line| line.split_once(' ').unwrap_or((line, "")));
        let choices = Vec::from_iter(rules.filter(|rule| rule.0 == name).map(|rule| rule.1));
        let pick = generator.draw(Draw::Int { low: 0, high: choices.len() as i64 - 1 });
        text.replace_range(start..=start + name.len(), choices[pick.as_int().unwrap() as usize]);
    }
    text
}
