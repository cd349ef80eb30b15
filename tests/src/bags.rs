//! The protocol of Table 1 in "Multiple-Instance Regression with Structured Data".

use kernlet::samples::components::{BAGS, Draw};
use kernlet::{Dataset, Family, Filter, Select, Settings};

use crate::{fit, mean, outputs, split, unassessed};

/// Of a draw's bags. The rest are for the test.
pub const TRAINING_BAGS: usize = 15;
/// The draws behind each figure of the table.
pub const DRAWS: u64 = 60;

/// The paper's recipe: linear support vector regression, with the number of clusters given.
pub fn recipe(clusters: usize, select: Select) -> Settings {
    Settings {
        clusters: Some(clusters),
        select,
        filter: Filter::SVR,
        kernel: Some(Family::Linear),
        ..unassessed()
    }
}

/// One draw, split.
pub struct Trial {
    /// What the bags came from.
    pub draw: Draw,
    /// The first bags.
    pub training: Dataset,
    /// The others.
    pub test: Dataset,
}

impl Trial {
    /// With so many components in each bag.
    pub fn new(components: usize, seed: u64) -> Self {
        let draw = Draw::new(BAGS, components, seed);
        let (training, test) = split(&draw.dataset().expect("finite items"), |bag| bag >= TRAINING_BAGS);
        Self { draw, training, test }
    }

    /// The test RMSE of a model that is trained with these settings.
    pub fn error(&self, settings: &Settings) -> f64 {
        let predicted = outputs(&fit(&self.training, settings), &self.test);
        self.error_of(|bag| predicted[bag - TRAINING_BAGS])
    }

    /// The test RMSE of a prediction for each bag of the draw.
    pub fn error_of(&self, predict: impl Fn(usize) -> f64) -> f64 {
        mean((TRAINING_BAGS..BAGS).map(|bag| (predict(bag) - self.draw.labels[bag]).powi(2))).sqrt()
    }
}
