//! The bounds of a brush, which a `.map` gives only as the planes that enclose it.

use super::cursor::Cursor;
use super::{Bounds, Problem};
use crate::value::Vec3;
use crate::value::arithmetic::vector::cross;

/// Beyond the edge of any engine's world. A brush that reaches it is open on one side.
const FAR: f64 = 1e6;
/// Lengths below this are rounding noise.
const GRAIN: f64 = 1.0 / 8192.0;
/// Cutting takes time with the square of the faces. Above this, a brush's bounds are those of the
/// points that define its planes, which editors put on its corners.
const MOST_FACES_TO_CUT: usize = 256;

/// The brushes of one entity.
#[derive(Default)]
pub(super) struct Solid {
    bounds: Option<Bounds>,
    /// Whether its brushes are placed from its origin, as a `brushDef3` is.
    is_relative: bool,
    pub pivot: Option<Vec3>,
    /// Each brush that has been read, if they are to be kept.
    pub kept: Option<Vec<Brush>>,
}

/// Each face's three points, clockwise from outside, and its texture without the folder.
pub type Brush = Vec<([Vec3; 3], Vec<u8>)>;

/// How a brush writes its faces.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Faces {
    /// Three points, the texture, and its alignment in the standard or the Valve 220 format.
    Plain,
    /// `brushDef`: three points, a matrix and the texture.
    Primitive,
    /// `brushDef3`: a plane's equation, a matrix and the texture.
    Equation,
}

impl Solid {
    /// The brushes at these places in a text that has been scanned.
    #[cfg(feature = "tools")]
    pub fn brushes(text: &[u8], ranges: &[std::ops::Range<usize>]) -> Vec<Brush> {
        let mut solid = Self { kept: Some(vec![]), ..Self::default() };
        for range in ranges {
            // The scan has reported whatever is wrong with it.
            _ = solid.read_brush(&mut Cursor { text, at: range.start + 1 }, false);
        }
        solid.kept.unwrap_or_default()
    }

    /// Reads a brush or a patch, from after its opening brace.
    pub fn read_brush(&mut self, cursor: &mut Cursor, measure: bool) -> Result<(), Problem> {
        cursor.peek_in_source();
        let start = cursor.at;
        let faces = match cursor.take_while(|byte| byte.is_ascii_alphanumeric()) {
            b"brushDef" => Some(Faces::Primitive),
            b"brushDef3" => Some(Faces::Equation),
            word if word.starts_with(b"patchDef") || word == b"terrainDef" => None,
            _ => {
                cursor.at = start;
                return self.read_faces(cursor, Faces::Plain, measure);
            }
        };
        require(cursor, b'{', "`{`")?;
        match faces {
            Some(faces) => self.read_faces(cursor, faces, measure)?,
            None => skip_patch(cursor)?,
        }
        require(cursor, b'}', "the `}` of a brush")
    }

    fn read_faces(
        &mut self,
        cursor: &mut Cursor,
        form: Faces,
        measure: bool,
    ) -> Result<(), Problem> {
        let (mut faces, mut textures, mut is_origin) = (vec![], vec![], false);
        while cursor.peek_in_source() != Some(b'}') {
            match form {
                Faces::Equation => faces.extend(points_on(numbers(cursor)?)),
                Faces::Plain | Faces::Primitive => {
                    faces.push([point(cursor)?, point(cursor)?, point(cursor)?]);
                }
            }
            if form != Faces::Plain {
                skip_matrix(cursor)?;
            }
            // The Radiants keep textures in folders, as in `common/origin`.
            let name = texture(cursor).rsplit(|&byte| byte == b'/').next().unwrap_or_default();
            is_origin |= name.eq_ignore_ascii_case(b"origin");
            if self.kept.is_some() {
                textures.resize(faces.len(), name.to_vec());
            }
            skip_alignment(cursor)?;
        }
        cursor.at += 1;
        if let Some(kept) = &mut self.kept {
            kept.push(faces.iter().copied().zip(textures).collect());
        }
        self.is_relative |= form == Faces::Equation;
        match measure.then(|| enclosed(&faces)).flatten() {
            Some(brush) if is_origin => self.pivot = Some((brush.mins + brush.maxs) * 0.5),
            Some(brush) => self.bounds = Some(self.bounds.map_or(brush, |old| old.union(brush))),
            None => {}
        }
        Ok(())
    }

    /// Its bounds, from its pivot or else from the entity's origin.
    pub fn bounds_around(&self, origin: Vec3) -> Option<Bounds> {
        let centre = self.pivot.or((!self.is_relative).then_some(origin)).unwrap_or_default();
        let bounds = self.bounds.map(|b| Bounds { mins: b.mins - centre, maxs: b.maxs - centre });
        bounds.filter(|bounds| bounds.mins.is_finite() && bounds.maxs.is_finite())
    }
}

fn require(cursor: &mut Cursor, byte: u8, what: &str) -> Result<(), Problem> {
    cursor.peek_in_source();
    if cursor.eat(byte) { Ok(()) } else { Err(cursor.expected(what)) }
}

/// A patch is a curved surface. It encloses nothing, and holds no logic.
fn skip_patch(cursor: &mut Cursor) -> Result<(), Problem> {
    texture(cursor);
    while !matches!(cursor.peek_in_source(), None | Some(b'{' | b'}' | b'"')) {
        cursor.take_while(|byte| byte > b' ' && byte != b'}');
    }
    require(cursor, b'}', "the `}` of a patch")
}

/// Two rows, which align the texture.
fn skip_matrix(cursor: &mut Cursor) -> Result<(), Problem> {
    require(cursor, b'(', "the `(` of a texture's matrix")?;
    for _ in 0..2 {
        require(cursor, b'(', "`(`")?;
        cursor.take_while(|byte| !b"(){}".contains(&byte));
        require(cursor, b')', "`)`")?;
    }
    require(cursor, b')', "`)`")
}

fn point(cursor: &mut Cursor) -> Result<Vec3, Problem> {
    numbers(cursor).map(|[x, y, z]| Vec3::new(x, y, z))
}

/// Three points of the plane `ax + by + cz + d = 0`, in the order that a face has them.
fn points_on([a, b, c, d]: [f64; 4]) -> Option<[Vec3; 3]> {
    let normal = Vec3::new(a, b, c);
    let plane = Plane { normal: unit(normal)?, distance: -d / normal.length() };
    let (centre, [u, v]) = (plane.normal * plane.distance, plane.axes());
    Some([centre + u, centre, centre + v])
}

fn numbers<const N: usize>(cursor: &mut Cursor) -> Result<[f64; N], Problem> {
    require(cursor, b'(', "the `(` of a brush's face")?;
    let mut all = [0.0; N];
    for place in &mut all {
        *place = number(cursor)?;
    }
    require(cursor, b')', "`)`").map(|()| all)
}

fn number(cursor: &mut Cursor) -> Result<f64, Problem> {
    cursor.peek();
    let start = cursor.at;
    let word = cursor.take_while(|byte| byte > b' ' && byte != b')');
    let number = str::from_utf8(word).ok().and_then(|word| word.parse::<f64>().ok());
    number.filter(|number| number.is_finite()).ok_or_else(|| {
        cursor.at = start;
        cursor.expected("a number")
    })
}

/// Any word is a texture, `{grate`, `#water` and `666` too.
fn texture<'a>(cursor: &mut Cursor<'a>) -> &'a [u8] {
    if !cursor.eat(b'"') {
        return cursor.take_while(|byte| byte > b' ');
    }
    let name = cursor.take_while(|byte| byte != b'"' && byte != b'\n');
    cursor.eat(b'"');
    name
}

/// Editors write `nan` and `-1.#IND` here, and the compilers accept them.
fn skip_alignment(cursor: &mut Cursor) -> Result<(), Problem> {
    while !matches!(cursor.peek_in_source(), Some(b'(' | b'}')) {
        if cursor.take_while(|byte| byte > b' ' && !b"(){};\"".contains(&byte)).is_empty() {
            return Err(cursor.expected("a face, or the `}` of a brush"));
        }
    }
    Ok(())
}

/// The bounds of the space behind all the faces, if they enclose any.
fn enclosed(faces: &[[Vec3; 3]]) -> Option<Bounds> {
    let corners = if faces.len() > MOST_FACES_TO_CUT {
        faces.concat()
    } else {
        let planes: Vec<_> = faces.iter().filter_map(Plane::through).collect();
        let side = |plane: &Plane| planes.iter().fold(plane.square(), |face, by| by.cut(face));
        planes.iter().flat_map(side).collect()
    };
    let snap = |axis: f64, _| (axis * 1e4).round() / 1e4 + 0.0;
    let corners = corners.into_iter().map(|corner| corner.zip(corner, snap));
    let bounds = corners.map(|at| Bounds { mins: at, maxs: at }).reduce(Bounds::union)?;
    let size = bounds.maxs - bounds.mins;
    [size.x, size.y, size.z].iter().all(|side| (GRAIN..FAR).contains(side)).then_some(bounds)
}

impl Bounds {
    fn union(self, other: Self) -> Self {
        Self {
            mins: self.mins.zip(other.mins, f64::min),
            maxs: self.maxs.zip(other.maxs, f64::max),
        }
    }
}

struct Plane {
    /// It points out of the brush.
    normal: Vec3,
    distance: f64,
}

impl Plane {
    /// The points run clockwise, seen from outside.
    fn through(&[a, b, c]: &[Vec3; 3]) -> Option<Self> {
        let normal = unit(cross(a - b, c - b).ok()?)?;
        Some(Self { normal, distance: normal.dot(b) })
    }

    /// Two directions along the plane, whose cross product is its normal.
    fn axes(&self) -> [Vec3; 2] {
        let is_level = self.normal.z.abs() > 0.5;
        let other = if is_level { Vec3::new(1.0, 0.0, 0.0) } else { Vec3::new(0.0, 0.0, 1.0) };
        let across = |axis| cross(self.normal, axis).ok().and_then(unit).unwrap_or_default();
        [across(other), across(across(other))]
    }

    /// A square on the plane that is larger than the world.
    fn square(&self) -> Vec<Vec3> {
        let [u, v] = self.axes().map(|axis| axis * FAR);
        let centre = self.normal * self.distance;
        vec![centre + u + v, centre + u - v, centre - u - v, centre - u + v]
    }

    /// The part of a convex polygon that is not in front of the plane.
    fn cut(&self, polygon: Vec<Vec3>) -> Vec<Vec3> {
        let height = |point: Vec3| self.normal.dot(point) - self.distance;
        if polygon.iter().all(|&point| height(point) <= GRAIN) {
            return polygon;
        }
        let mut kept = vec![];
        for (&from, &to) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
            let (start, end) = (height(from), height(to));
            if start <= 0.0 {
                kept.push(from);
            }
            if start * end < 0.0 {
                kept.push(from + (to - from) * (start / (start - end)));
            }
        }
        kept
    }
}

fn unit(vector: Vec3) -> Option<Vec3> {
    let length = vector.length();
    length.is_normal().then(|| vector * (1.0 / length))
}
