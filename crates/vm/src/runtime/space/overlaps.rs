//! Turns changes into exits, enters and stays, so that every enter has exactly one exit.

use super::Space;

/// In the order of delivery.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum OverlapKind {
    Exit,
    Enter,
    Stay,
}

/// Something to tell `receiver`. These sort in the order of delivery.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Overlap {
    pub kind: OverlapKind,
    pub receiver: u64,
    pub other: u64,
    end: u32,
}

/// More pairs overlap than the limit allows. The update gave its exits and stays, but no enters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TooManyContacts;

impl Space {
    /// Whether an update would have nothing to do.
    #[inline]
    pub fn is_idle(&self) -> bool {
        self.changed.is_empty() && self.staying.is_empty()
    }

    /// Replaces `out` with this tick's events, in order. Pass each to [`Self::claim`] before the next
    /// update, even one whose receiver does not care.
    pub fn update(&mut self, limit: usize, out: &mut Vec<Overlap>) -> Result<(), TooManyContacts> {
        out.clear();
        let mut changed = std::mem::take(&mut self.changed);
        for &id in &changed {
            self.refit(id);
        }
        self.meet_neighbours(limit);
        for (at, &id) in changed.iter().enumerate() {
            if let Some(&later) = changed.get(at + 2) {
                self.prefetch_neighbours(later);
            }
            if self.renew_leeway(id) {
                continue;
            }
            self.drop_contacts(id, out);
            if self.bodies[id].has_shape && self.contacts.len() <= limit {
                self.add_contacts(id, out);
            }
        }
        self.list_stays(out);
        let is_over_limit = self.contacts.len() > limit;
        if is_over_limit {
            // Which pairs were found first is an accident, so none counts. All are tried again.
            self.withdraw_enters(out);
            for &id in &changed {
                self.bodies[id].leeway.end();
            }
        } else {
            changed.retain(|&id| !self.settle(id));
        }
        self.changed = changed;
        out.sort_unstable();
        if is_over_limit { Err(TooManyContacts) } else { Ok(()) }
    }

    /// Whether an event is still due, which it is only once. Call it just before delivery: a removal
    /// since may have called off an enter or a stay, or delivered an exit early.
    #[inline]
    pub fn claim(&mut self, event: &Overlap) -> bool {
        let end = &mut self.contacts[event.end];
        match event.kind {
            OverlapKind::Stay => end.is_touching,
            OverlapKind::Enter => end.is_touching && !std::mem::replace(&mut end.is_inside, true),
            OverlapKind::Exit => {
                let is_due = std::mem::take(&mut end.is_inside);
                if is_due {
                    self.contacts.part(event.end);
                }
                is_due
            }
        }
    }

    /// The pairs that have had their enters, in order, with the older entity first.
    pub fn contacts(&self) -> Vec<(u64, u64)> {
        let events = self.contacts.known().map(|end| self.event(OverlapKind::Stay, end));
        let mut pairs: Vec<_> =
            events.map(|e| (e.receiver.min(e.other), e.receiver.max(e.other))).collect();
        pairs.sort_unstable();
        pairs
    }

    /// Replaces all contacts with distinct pairs that have had their enters. Events in hand are void
    /// afterwards.
    pub fn restore_contacts(&mut self, pairs: impl IntoIterator<Item = (u64, u64)>) {
        for end in self.contacts.known().collect::<Vec<_>>() {
            self.note_change(self.contacts[end].body);
            self.note_change(self.contacts[end ^ 1].body);
            self.contacts.forget(end);
        }
        for (a, b) in pairs.into_iter().filter(|(a, b)| a != b) {
            let (a, b) = (self.find_or_add(a), self.find_or_add(b));
            self.begin_contact(a, b, true);
            self.note_change(a);
        }
    }

    /// Parts the pairs that no longer touch, and marks the bodies that still do.
    #[inline]
    pub(super) fn drop_contacts(&mut self, id: u32, out: &mut Vec<Overlap>) {
        self.visit += 1;
        let mut ends = self.contacts.walk(id);
        while let Some(end) = ends.next(&self.contacts) {
            let other = self.contacts[end ^ 1].body;
            if self.contacts[end].is_touching && self.touch(id, other) {
                self.bodies[other].mark = self.visit;
                continue;
            }
            // A pair that has already parted has its exits listed, but a removal brings them forward.
            if self.contacts[end].is_touching || self.bodies[id].is_removed {
                let owed = [end, end ^ 1].into_iter().filter(|&end| self.contacts[end].is_inside);
                out.extend(owed.map(|end| self.event(OverlapKind::Exit, end)));
                self.contacts.part(end);
            }
        }
    }

    #[inline]
    fn add_contacts(&mut self, id: u32, out: &mut Vec<Overlap>) {
        self.find_candidates(id);
        for index in 0..self.scratch.candidates.len() {
            let other = self.scratch.candidates[index];
            if self.bodies[other].mark != self.visit && self.touch(id, other) {
                let end = self.begin_contact(id, other, false);
                out.extend([end, end ^ 1].map(|end| self.event(OverlapKind::Enter, end)));
            }
        }
    }

    fn begin_contact(&mut self, a: u32, b: u32, is_inside: bool) -> u32 {
        self.note_staying(a);
        self.note_staying(b);
        self.contacts.add(a, b, is_inside)
    }

    #[inline(always)]
    fn touch(&self, a: u32, b: u32) -> bool {
        let (a, b) = (&self.bodies[a], &self.bodies[b]);
        a.volume.overlaps(&b.volume)
            && a.has_shape & b.has_shape & (a.role.is_trigger != b.role.is_trigger)
            && (self.ignored.is_empty() || !self.ignored.contains(&(a.handle, b.handle)))
    }

    fn list_stays(&mut self, out: &mut Vec<Overlap>) {
        let mut staying = std::mem::take(&mut self.staying);
        staying.retain(|&id| {
            let body = &mut self.bodies[id];
            body.is_staying = body.role.wants_stays && !self.contacts.is_alone(id);
            body.is_staying
        });
        for &id in &staying {
            let mut ends = self.contacts.walk(id);
            while let Some(end) = ends.next(&self.contacts) {
                if self.contacts[end].is_inside && self.contacts[end].is_touching {
                    out.push(self.event(OverlapKind::Stay, end));
                }
            }
        }
        self.staying = staying;
    }

    fn withdraw_enters(&mut self, out: &mut Vec<Overlap>) {
        for enter in out.extract_if(.., |event| event.kind == OverlapKind::Enter) {
            if self.contacts[enter.end].is_touching {
                self.contacts.part(enter.end);
            }
        }
    }

    /// Whether updates are done with a body. A removed one stays until its exits are claimed.
    #[inline]
    fn settle(&mut self, id: u32) -> bool {
        let body = &mut self.bodies[id];
        if body.is_removed {
            if !self.contacts.is_alone(id) {
                return false;
            }
            if body.is_changed_solid {
                self.refit_solids();
            }
            self.bodies.release(id);
        }
        self.bodies[id].is_changed = false;
        true
    }

    #[inline]
    fn event(&self, kind: OverlapKind, end: u32) -> Overlap {
        let handle = |end| self.bodies[self.contacts[end].body].handle;
        Overlap { kind, receiver: handle(end), other: handle(end ^ 1), end }
    }
}
