//! Who is `self`, `caller` and `activator`, for each kind of event. The VM reads this table with
//! entities, and the flow analysis with sets of them.

#[derive(Clone, Copy, Debug, Default)]
pub struct Roles<T> {
    pub this: T,
    pub caller: T,
    pub activator: T,
}

impl<T> From<[T; 3]> for Roles<T> {
    fn from([this, caller, activator]: [T; 3]) -> Self {
        Self { this, caller, activator }
    }
}

impl<T> From<Roles<T>> for [T; 3] {
    fn from(roles: Roles<T>) -> Self {
        [roles.this, roles.caller, roles.activator]
    }
}

/// Each method turns the roles of the code that causes an event into those of its handler.
impl<T: Clone> Roles<T> {
    /// What an entity does of itself: its start at the load, `OnTick`, `every` and `when`.
    #[inline]
    pub fn alone(this: T) -> Self {
        Self { caller: this.clone(), activator: this.clone(), this }
    }

    /// An action, and its guard.
    #[inline]
    pub fn acted_on(this: T, nobody: T, player: T) -> Self {
        Self { this, caller: nobody, activator: player }
    }

    /// `OnTriggerEnter` and its like.
    #[inline]
    pub fn overlapping(this: T, other: T) -> Self {
        Self { activator: other, ..Self::alone(this) }
    }

    /// A fire, and the start of a spawned entity.
    #[inline]
    pub fn sent_to(self, this: T) -> Self {
        Self { this, caller: self.this, activator: self.activator }
    }

    /// An output, and the `OnExit`s and `OnRemove` of a removal.
    #[inline]
    pub fn emitted_by(self, this: T) -> Self {
        Self { caller: this.clone(), this, activator: self.activator }
    }

    /// A call, a change of state, a listener, and the fire of a listener's or a run-time wire.
    #[inline]
    pub fn passed_to(self, this: T) -> Self {
        Self { this, ..self }
    }
}
