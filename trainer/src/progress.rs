//! How long work tells its caller how far it has come.

/// Receives what is being done, and the share of the whole job that is behind it.
pub type Listener<'a> = &'a (dyn Fn(&str, f64) + Sync);

/// A listener, and the stretch of the whole job that the code holding this is responsible for.
#[derive(Clone, Copy)]
pub struct Progress<'a> {
    listener: Listener<'a>,
    start: f64,
    end: f64,
}

impl<'a> Progress<'a> {
    /// Tells nobody.
    pub const SILENT: Progress<'static> = Progress::new(&|_, _| ());

    /// Tells `listener`, which may be called from any thread.
    pub const fn new(listener: Listener<'a>) -> Self {
        Self { listener, start: 0.0, end: 1.0 }
    }

    /// Says what is being done, and how much of this stretch is behind it.
    pub fn report(self, activity: &str, share: f64) {
        (self.listener)(activity, self.whole(share));
    }

    /// The stretch between two shares of this one.
    pub(crate) fn part(self, start: f64, end: f64) -> Self {
        Self { start: self.whole(start), end: self.whole(end), ..self }
    }

    fn whole(self, share: f64) -> f64 {
        self.start + share * (self.end - self.start)
    }
}
