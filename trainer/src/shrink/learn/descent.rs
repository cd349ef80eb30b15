//! L-BFGS, a step at a time, so that the caller can stop it on validation rows.

use std::collections::VecDeque;

pub(super) type Vector = nalgebra::DVector<f64>;

/// The steps that shape the next.
const MEMORY: usize = 20;
/// Armijo's share of the fall that the slope promises.
const ENOUGH: f64 = 1e-4;
const MOST_TRIES: usize = 8;
/// The first step would lower the value by this share, if the slope held.
const FIRST_FALL: f64 = 0.03;

/// A function whose gradient is worth computing only at some of the places where its value is.
pub(super) trait Function {
    type State;

    /// Nothing where it is not defined.
    fn value(&self, place: &Vector) -> Option<(f64, Self::State)>;

    fn gradient(&self, state: &Self::State) -> Vector;
}

pub(super) struct Descent<'a, F: Function> {
    function: &'a F,
    place: Vector,
    value: f64,
    /// At the lowest place so far.
    pub state: F::State,
    gradient: Vector,
    /// The last changes of the place and of the gradient, each with their product.
    history: VecDeque<(Vector, Vector, f64)>,
    is_stuck: bool,
}

impl<'a, F: Function> Descent<'a, F> {
    pub fn new(function: &'a F, place: Vector) -> Option<Self> {
        let (value, state) = function.value(&place)?;
        let gradient = function.gradient(&state);
        Some(Self { function, place, value, state, gradient, history: VecDeque::new(), is_stuck: false })
    }

    /// Takes so many steps, or fewer if it finds no way down.
    pub fn advance(&mut self, steps: usize) {
        for _ in 0..steps {
            if !self.is_stuck && self.step().is_none() {
                self.is_stuck = self.history.is_empty();
                self.history.clear();
            }
        }
    }

    fn step(&mut self) -> Option<()> {
        let direction = self.direction();
        let (slope, mut length) = (Some(direction.dot(&self.gradient)).filter(|&slope| slope < 0.0)?, 1.0);
        for _ in 0..MOST_TRIES {
            let place = &self.place + &direction * length;
            match self.function.value(&place) {
                Some((value, state)) if value <= self.value + ENOUGH * length * slope => {
                    let gradient = self.function.gradient(&state);
                    let (moved, turned) = (direction * length, &gradient - &self.gradient);
                    let product = moved.dot(&turned);
                    if product > 1e-10 * moved.norm() * turned.norm() {
                        self.history.push_front((moved, turned, product));
                        self.history.truncate(MEMORY);
                    }
                    (self.place, self.value, self.state, self.gradient) = (place, value, state, gradient);
                    return Some(());
                }
                // To the bottom of the parabola that this value implies.
                Some((value, _)) => {
                    length *= (0.5 / (1.0 - (value - self.value) / (length * slope))).clamp(0.1, 0.5)
                }
                None => length *= 0.1,
            }
        }
        None
    }

    fn direction(&self) -> Vector {
        let (mut direction, mut shares) = (-&self.gradient, Vec::new());
        for (moved, turned, product) in &self.history {
            let share = moved.dot(&direction) / product;
            direction.axpy(-share, turned, 1.0);
            shares.push(share);
        }
        direction *= match self.history.front() {
            Some((_, turned, product)) => product / turned.norm_squared(),
            None => {
                (FIRST_FALL * self.value / self.gradient.norm_squared()).min(self.gradient.norm().recip())
            }
        };
        for ((moved, turned, product), share) in self.history.iter().zip(shares).rev() {
            direction.axpy(share - turned.dot(&direction) / product, moved, 1.0);
        }
        direction
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Rosenbrock;

    impl Function for Rosenbrock {
        type State = [f64; 2];

        fn value(&self, place: &Vector) -> Option<(f64, [f64; 2])> {
            let [x, y] = [place[0], place[1]];
            Some(((1.0 - x).powi(2) + 100.0 * (y - x * x).powi(2), [x, y]))
        }

        fn gradient(&self, &[x, y]: &[f64; 2]) -> Vector {
            Vector::from_vec(vec![2.0 * (x - 1.0) - 400.0 * x * (y - x * x), 200.0 * (y - x * x)])
        }
    }

    #[test]
    fn follows_a_curved_valley_to_its_bottom() {
        let mut descent = Descent::new(&Rosenbrock, Vector::from_vec(vec![-1.2, 1.0])).unwrap();
        descent.advance(200);
        assert!(descent.state.iter().all(|x| (x - 1.0).abs() < 1e-6), "{:?}", descent.state);
    }
}
