//! `tickwire route`, on small maps. Most are a corridor from the start at x = 64 to an exit at 1000.

use serde_json::Value;

use crate::support::{call, folder_with, write};

/// A brush from wall to wall of the corridor.
fn slab([x0, x1]: [i32; 2], [z0, z1]: [i32; 2], texture: &str) -> String {
    brush([x0, 0, z0], [x1, 128, z1], texture)
}

fn brush([a, b, c]: [i32; 3], [d, e, f]: [i32; 3], texture: &str) -> String {
    let faces = [
        [[a, b, c], [a, b + 1, c], [a, b, c + 1]],
        [[a, b, c], [a, b, c + 1], [a + 1, b, c]],
        [[a, b, c], [a + 1, b, c], [a, b + 1, c]],
        [[d, e, f], [d, e + 1, f], [d + 1, e, f]],
        [[d, e, f], [d + 1, e, f], [d, e, f + 1]],
        [[d, e, f], [d, e, f + 1], [d, e + 1, f]],
    ];
    let face = |face: [[i32; 3]; 3]| face.map(|[x, y, z]| format!("( {x} {y} {z} ) ")).concat();
    format!("{{\n{}}}\n", faces.map(|it| format!("{}{texture} 0 0 0 1 1\n", face(it))).concat())
}

/// The keys are written as in `target=gate;wait=-1`.
fn entity(class: &str, keys: &str, brushes: &str) -> String {
    let pairs = keys.split(';').filter_map(|pair| pair.split_once('='));
    let pairs = String::from_iter(pairs.map(|(key, value)| format!("\"{key}\" \"{value}\"\n")));
    format!("{{\n\"classname\" \"{class}\"\n{pairs}{brushes}}}\n")
}

fn floor(from: i32, to: i32, height: i32) -> String {
    slab([from, to], [-512, height], "stone")
}

fn door(x: i32, keys: &str) -> String {
    entity("func_door", &format!("angle=-1;{keys}"), &slab([x, x + 16], [0, 256], "door"))
}

fn button(x: i32, keys: &str) -> String {
    entity("func_button", &format!("angle=90;{keys}"), &brush([x, 120, 24], [x + 32, 128, 56], "b"))
}

fn key(x: i32, z: i32) -> String {
    entity("item_key1", &format!("origin={x} 64 {}", z + 24), "")
}

fn corridor(world: &[String], entities: &[String]) -> String {
    let shell = [
        slab([-528, -512], [-512, 512], "stone"),
        slab([1024, 1040], [-512, 512], "stone"),
        slab([-512, 1024], [512, 528], "stone"),
        slab([-512, 1024], [-528, -512], "stone"),
        brush([-512, -16, -512], [1024, 0, 512], "stone"),
        brush([-512, 128, -512], [1024, 144, 512], "stone"),
    ];
    entity("worldspawn", "", &(shell.concat() + &world.concat()))
        + &entity("info_player_start", "origin=64 64 40", "")
        + &entities.concat()
        + &entity("trigger_changelevel", "map=next", &slab([1000, 1024], [-512, 512], "trigger"))
}

fn flat(entities: &[String]) -> String {
    corridor(&[floor(-512, 1024, 0)], entities)
}

fn route_with(map: &str, options: &str) -> Value {
    let args = format!("route a.map --format json {options}");
    let (status, out, errors) = call(&folder_with(&[("a.map", map)]), &args, "");
    let report: Value = serde_json::from_str(&out).expect(&errors);
    let verdicts = ["finishable", "unfinishable", "", "inconclusive"];
    assert_eq!(report["verdict"], verdicts[status as usize]);
    report
}

fn route(map: &str) -> Value {
    route_with(map, "--game quake")
}

fn texts<'a>(list: &'a Value, field: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|item| item[field].as_str().unwrap()).collect()
}

#[track_caller]
fn assert_outcome(report: &Value, verdict: &str, traps: usize) {
    let found = (report["verdict"].as_str().unwrap(), report["traps"].as_array().unwrap().len());
    assert_eq!(found, (verdict, traps), "{report:#}");
}

#[test]
fn the_steps_are_what_is_needed_in_order() {
    let report = route(&flat(&[
        door(800, "spawnflags=16"),
        key(600, 0),
        door(400, "targetname=gate"),
        button(200, "target=gate"),
        door(-200, "targetname=other;wait=-1"),
        button(100, "target=other;wait=-1"),
    ]));
    assert_eq!(
        texts(&report["steps"], "classname"),
        ["func_button", "item_key1", "func_door", "trigger_changelevel"]
    );
    assert_eq!(report["exits"][0]["map"], "next");
    assert_eq!(report["exits"][0]["reached"], true);
}

#[test]
fn a_key_behind_its_own_door_is_named() {
    let report = route(&flat(&[door(400, "spawnflags=16"), key(600, 0)]));
    assert_outcome(&report, "unfinishable", 0);
    let message = report["blocked"]["message"].as_str().unwrap();
    assert!(
        message.ends_with("waits for the silver key at (600 64 24), out of reach"),
        "{message}"
    );
    // The last column before the door, less half the player's width.
    assert_eq!(report["blocked"]["nearest"][0], 380.0);
    assert_eq!(texts(&report["unreachable"], "text"), ["silver key"]);
}

#[test]
fn a_jump_has_its_height_and_its_length() {
    let ledge = |height| corridor(&[floor(-512, 500, 0), floor(500, 1024, height)], &[]);
    assert_outcome(&route(&ledge(44)), "finishable", 0);
    assert_outcome(&route(&ledge(48)), "unfinishable", 0);
    assert_outcome(&route_with(&ledge(60), "--game halflife"), "finishable", 0);
    assert_outcome(&route_with(&ledge(64), "--game halflife"), "unfinishable", 0);
    // It lasts 0.675 seconds, which is 216 units, and the player is 32 wide.
    let gap = |width: i32| corridor(&[floor(-512, 400, 0), floor(400 + width, 1024, 0)], &[]);
    assert_outcome(&route(&gap(240)), "finishable", 1);
    assert_outcome(&route(&gap(272)), "unfinishable", 0);
}

#[test]
fn each_way_up_a_cliff_works() {
    let cliff = |more: String, entities: &[String]| {
        corridor(&[floor(-512, 600, 0), floor(600, 1024, 200), more], entities)
    };
    let shaft = |top| slab([480, 600], [0, top], "trigger");
    let stop = |keys| entity("path_corner", keys, "");
    let ways = [
        vec![entity("func_plat", "height=192", &slab([480, 600], [184, 200], "lift"))],
        vec![entity("trigger_push", "angle=-1;speed=70", &shaft(32))],
        vec![
            entity("trigger_teleport", "target=top", &shaft(32)),
            entity("info_teleport_destination", "targetname=top;origin=700 64 200", ""),
        ],
        vec![
            entity("func_train", "target=a", &slab([0, 96], [0, 16], "train")),
            stop("targetname=a;target=b;origin=200 0 0"),
            stop("targetname=b;target=a;origin=500 0 184"),
        ],
    ];
    assert_outcome(&route(&cliff(String::new(), &[])), "unfinishable", 0);
    for way in ways {
        assert_outcome(&route(&cliff(String::new(), &way)), "finishable", 0);
    }
    let pool = |texture| cliff(slab([400, 600], [0, 190], texture), &[]);
    assert_outcome(&route(&pool("*water")), "finishable", 0);
    assert_outcome(&route(&pool("*lava1")), "unfinishable", 0);
    let ladder = entity("func_ladder", "", &slab([596, 600], [0, 200], "trigger"));
    assert_outcome(
        &route_with(&cliff(String::new(), &[ladder]), "--game halflife"),
        "finishable",
        0,
    );
}

#[test]
fn a_wind_tunnel_carries_the_player_round_a_corner() {
    // Up a shaft, along a pipe with no floor, and out on a high ledge.
    let world = [floor(-512, 300, 0), floor(900, 1024, 300), slab([300, 316], [0, 360], "stone")];
    let up = entity("trigger_push", "angle=-1", &slab([200, 300], [0, 400], "trigger"));
    let along = entity("trigger_push", "angle=360", &slab([200, 800], [420, 512], "trigger"));
    assert_eq!(route(&corridor(&world, &[up.clone(), along]))["verdict"], "finishable");
    assert_eq!(route(&corridor(&world, &[up]))["verdict"], "unfinishable");
}

#[test]
fn a_drop_without_the_key_is_a_trap() {
    let world = [floor(-512, 300, 0), floor(300, 1024, -200), slab([800, 816], [56, 512], "stone")];
    let door = entity("func_door", "angle=-2;spawnflags=16", &slab([800, 816], [-200, 56], "door"));
    let report = route(&corridor(&world, &[key(-300, 0), door]));
    assert_outcome(&report, "finishable", 1);
    assert!(texts(&report["traps"], "message")[0].ends_with("before step 1 is stuck"));
    assert_eq!(report["traps"][0]["at"][2], -176.0);
}

#[test]
fn a_key_in_a_pit_is_of_no_use() {
    let world = [floor(-512, -200, -200), floor(-200, 1024, 0)];
    let report = route(&corridor(&world, &[key(-400, -200), door(400, "spawnflags=16")]));
    assert_outcome(&report, "unfinishable", 0);
}

#[test]
fn keys_are_used_up() {
    let (side, first, second) =
        (door(-100, "spawnflags=16"), door(400, "spawnflags=16"), door(600, "spawnflags=16"));
    let report = route(&flat(&[key(100, 0), side, first.clone()]));
    assert_outcome(&report, "finishable", 1);
    assert!(texts(&report["traps"], "message")[0].contains("uses up a key"));
    assert_outcome(&route(&flat(&[key(100, 0), first.clone(), second.clone()])), "unfinishable", 0);
    assert_outcome(&route(&flat(&[key(100, 0), key(200, 0), first, second])), "finishable", 0);
}

#[test]
fn a_door_that_shuts_behind_the_player_is_a_trap() {
    let closet = [door(-200, "targetname=closet"), button(0, "target=closet")];
    assert_outcome(&route(&flat(&closet)), "finishable", 1);
    let with_way_out = [&closet[..], &[button(-400, "target=closet")]].concat();
    assert_outcome(&route(&flat(&with_way_out)), "finishable", 0);

    let slam = entity("trigger_once", "target=slam", &slab([-420, -400], [0, 64], "trigger"));
    let report = route(&flat(&[door(-200, "targetname=slam;wait=-1;spawnflags=1"), slam]));
    assert_outcome(&report, "finishable", 1);
    assert!(texts(&report["traps"], "message")[0].starts_with("to touch the trigger slam"));
}

#[test]
fn counters_monsters_and_shots_run_on_the_library() {
    let gate = door(800, "targetname=gate;wait=-1");
    let counter = entity("trigger_counter", "targetname=n;target=gate;count=3", "");
    let ogre = |x: i32| entity("monster_ogre", &format!("origin={x} 64 24;target=n"), "");
    let once = button(200, "target=n;wait=-1;health=1");
    let map = |last| flat(&[gate.clone(), counter.clone(), once.clone(), ogre(300), last]);
    assert_eq!(route(&map(ogre(500)))["steps"].as_array().unwrap().len(), 4);
    assert_outcome(&route(&map(ogre(900))), "unfinishable", 0);
    let report = route(&flat(&[gate, counter, button(200, "target=n")]));
    assert_eq!(texts(&report["steps"], "classname")[..3], ["func_button"; 3]);
}

#[test]
fn the_skill_decides_what_exists() {
    let easy_only = entity("item_key1", "origin=200 64 24;spawnflags=1536", "");
    let map = flat(&[easy_only, door(400, "spawnflags=16")]);
    assert_outcome(&route_with(&map, "--game quake --skill 0"), "finishable", 0);
    assert_outcome(&route_with(&map, "--game quake --skill 2"), "unfinishable", 0);
}

#[test]
fn what_is_not_modelled_counts_only_if_it_could_open_the_way() {
    let gate = door(400, "targetname=gate");
    let mod_class =
        |target| entity("target_wizardry", &format!("origin=0 64 24;target={target}"), "");
    let lamp = entity("light", "targetname=lamp;origin=0 64 64", "");
    assert_outcome(&route(&flat(&[gate.clone(), mod_class("gate")])), "inconclusive", 0);
    assert_outcome(&route(&flat(&[gate, lamp, mod_class("lamp")])), "unfinishable", 0);

    let crate_ = entity("func_pushable", "", &brush([100, 0, 0], [148, 48, 48], "crate"));
    let ledge = corridor(&[floor(-512, 600, 0), floor(600, 1024, 100)], &[crate_]);
    assert_outcome(&route_with(&ledge, "--game halflife"), "inconclusive", 0);
}

#[test]
fn half_life_has_masters_and_an_exit_that_leads_back() {
    let back = entity("trigger_changelevel", "map=0", &slab([-512, -500], [0, 128], "trigger"));
    let lock = entity("multisource", "targetname=power", "");
    let parts = |x| {
        [back.clone(), lock.clone(), door(400, "master=power"), button(x, "target=power;wait=-1")]
    };
    let report = route_with(&flat(&parts(200)), "--game halflife");
    assert_eq!(
        texts(&report["steps"], "text"),
        ["press the button power (#5)", "open the door (#4)", "take the exit to next"]
    );
    let locked = flat(&parts(800));
    assert_outcome(&route_with(&locked, "--game halflife"), "inconclusive", 0);
    assert_outcome(&route_with(&locked, "--game halflife --exit next"), "unfinishable", 0);
    assert_outcome(&route_with(&locked, "--game halflife --exit 0"), "finishable", 0);
}

#[test]
fn the_page_the_point_file_and_the_scenario_are_written() {
    let map = flat(&[door(400, "targetname=<b>"), button(200, "target=<b>")]);
    let folder = folder_with(&[("a.map", &map), ("leak.pts", "1.000000 2.000000 3.000000\n")]);
    let read = |name| std::fs::read_to_string(folder.path().join(name)).unwrap();
    for game in ["quake", "halflife"] {
        let args = format!("route a.map --game {game} -o a.html -o a.test.yaml");
        assert_eq!(call(&folder, &args, "").0, 0);
        assert!(read("a.test.yaml").contains("next_map == \"next\""));
        assert_eq!(call(&folder, "test a.test.yaml", "").0, 0);
    }
    assert!(read("a.html").contains("button &lt;b&gt;") && !read("a.html").contains("button <b>"));
    let points = read("a.pts");
    let x = |line: Option<&str>| line.unwrap().split(' ').next().unwrap().parse::<f64>().unwrap();
    assert!((x(points.lines().next()) - 64.0).abs() < 8.0 && x(points.lines().last()) > 700.0);
    for wrong in ["-o leak.pts", "-o a.png", "--exit nowhere"] {
        assert_eq!(call(&folder, &format!("route a.map --game quake {wrong}"), "").0, 2, "{wrong}");
    }
}

/// A compiled map that is one floor, with an exit. `damage` may change its lumps.
fn compiled(version: &[u8; 4], damage: impl Fn(&mut [Vec<u8>; 15])) -> Vec<u8> {
    let floats = |all: &[f32]| Vec::from_iter(all.iter().flat_map(|it| it.to_le_bytes()));
    let (node, leaf, child) = match version {
        b"BSP2" => (44, 44, 4),
        b"2PSB" => (32, 32, 4),
        _ => (24, 28, 2),
    };
    let record = |size: usize, first: i32, children: &[i32]| {
        let children = children.iter().flat_map(|it| it.to_le_bytes().into_iter().take(child));
        Vec::from_iter(first.to_le_bytes().into_iter().chain(children).chain([0; 44]).take(size))
    };
    let mut lumps = [const { vec![] }; 15];
    lumps[0] = [
        entity("worldspawn", "", ""),
        entity("info_player_start", "origin=32 64 40", ""),
        entity("trigger_changelevel", "map=next;model=*1", ""),
    ]
    .concat()
    .into();
    lumps[1] = floats(&[0., 0., 1., 0., 0., 0., 0., 1., 24., 0.]);
    lumps[5] = record(node, 0, &[-2, -1]);
    lumps[9] = record(4 + 2 * child, 1, &[-1, -2]);
    lumps[10] = [record(leaf, -2, &[]), record(leaf, -1, &[])].concat();
    let model = |x| [floats(&[x, 0., 0., 256., 128., 128.]), vec![0; 40]].concat();
    lumps[14] = [model(0.), model(240.)].concat();
    damage(&mut lumps);
    let (mut header, mut offset) = (version.to_vec(), 124);
    for lump in &lumps {
        header.extend([offset, lump.len() as u32].map(u32::to_le_bytes).concat());
        offset += lump.len() as u32;
    }
    [header, lumps.concat()].concat()
}

fn route_compiled(bytes: &[u8]) -> (i32, String, String) {
    let folder = folder_with(&[]);
    write(&folder.path().join("a.bsp"), bytes);
    call(&folder, "route a.bsp", "")
}

#[test]
fn each_compiled_format_is_read() {
    for version in [&[29, 0, 0, 0], &[30, 0, 0, 0], b"BSP2", b"2PSB"] {
        let (status, out, errors) = route_compiled(&compiled(version, |_| {}));
        assert_eq!(status, 0, "{version:?}: {out}{errors}");
    }
}

#[test]
fn damaged_geometry_gets_an_error() {
    let cases: [(usize, usize, &[u8], &str); 6] = [
        (9, 4, &[0, 0], "clip node 0 leads into a loop"),
        (9, 0, &[9], "clip node 0 has a plane or a child that is no good"),
        (5, 4, &[0xF0, 0xFF], "node 0 has a plane or a child that is no good"),
        (1, 0, &[0xFF; 4], "node 0 has a plane or a child that is no good"),
        (14, 40, &[7], "model 0 starts at a node that the file lacks"),
        (14, 12, &[0, 0, 0, 0x7F], "model 0 reaches beyond"),
    ];
    for (lump, at, bytes, message) in cases {
        let file = compiled(&[29, 0, 0, 0], |lumps| {
            lumps[lump][at..][..bytes.len()].copy_from_slice(bytes)
        });
        let (status, _, errors) = route_compiled(&file);
        assert!(status == 1 && errors.contains(message), "{message}: {errors}");
    }
    let folder = folder_with(&[("a.map", &entity("worldspawn", "", "")), ("a.wire", "")]);
    assert!(call(&folder, "route a.map", "").2.contains("its world has no brushes"));
    assert!(call(&folder, "route a.wire", "").2.contains("it has no geometry"));
}
