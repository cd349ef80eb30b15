//! Settings that have been checked against the data, and the choices that they leave open.

use std::sync::Arc;

use kernlet_core::stages::{MAX_CURVE_POINTS, MAX_DEGREE};

use super::{Centres, Precision, Settings};
use crate::background::Subtraction;
use crate::bags::Pooling;
use crate::couplings::{self, Coupling, Independent, Prior, Related};
use crate::export::Room;
use crate::filters::Strength;
use crate::solve::OutputScale;
use crate::{Dataset, Error, Family, Filter, Result, Select, Validation, limits, linalg};

#[derive(Clone)]
pub(crate) struct Plan<'a> {
    pub settings: &'a Settings,
    /// The kernels to choose among, the simplest first.
    pub families: Vec<Family>,
    /// The couplings to choose among, the plainest first.
    pub couplings: Vec<Arc<dyn Coupling>>,
    /// Where each output or task lies, from −1 to 1.
    pub positions: Vec<f64>,
    pub tasks: usize,
    pub scale: OutputScale,
    pub room: Room,
    /// The most centres that fit it.
    pub capacity: usize,
    /// The share by which a model with centres has to beat a linear one, beyond the usual.
    pub kernel_charge: f64,
    /// The rows of the whole table, which turn λ into μ.
    pub rows: usize,
    /// The pooling of all the bags, whose cluster `--cluster` names in every fold.
    pub anchor: Option<Arc<Pooling>>,
}

/// Beyond this many outputs, trying other couplings takes longer than it is worth.
const MOST_COUPLED: usize = 600;

/// Points of a cubic: enough for a smooth curve, and few enough not to ring.
pub(super) const CURVE_POINTS: usize = 4;

/// The most outputs that a curve is read through. A polynomial that was asked for is read exactly.
fn curve_points(settings: &Settings, positions: &[f64]) -> usize {
    let asked = settings.coupling.iter().filter(|coupling| coupling.is_curve());
    let priors = asked.flat_map(|coupling| coupling.candidates(Related { positions, signal: None }));
    let exact = priors.filter(|prior| prior.confines_intercept).map(|prior| prior.rank());
    exact.fold(CURVE_POINTS, usize::max).min(MAX_CURVE_POINTS).min(positions.len())
}

fn require(holds: bool, message: impl FnOnce() -> String) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::Settings(message())) }
}

impl<'a> Plan<'a> {
    pub fn new(data: &Dataset, settings: &'a Settings) -> Result<Self> {
        check_values(settings)?;
        check_data(data)?;
        let field = settings.field || settings.kernel == Some(Family::Helmholtz);
        check_kind(data, settings, field)?;
        check_bags(data, settings, field)?;
        let objection = |own: &Subtraction| own.objection(data, settings.positions.as_deref());
        settings.background.as_ref().and_then(objection).map_or(Ok(()), |why| Err(Error::Settings(why)))?;
        let families = families(settings, field)?;
        let tasks = data.tasks().map_or(0, |tasks| tasks.names().len());
        let related = if tasks > 0 { tasks } else { data.outputs().names.len() };

        let is_plain = (settings.filter == Filter::SVR && tasks == 0)
            || related == 1
            || related > MOST_COUPLED
            || field
            || (data.class_column().is_some() && tasks == 0);
        let couplings = match &settings.coupling {
            Some(coupling) => {
                let related_by = Related { positions: &vec![0.0; related], signal: None };
                let is_identity = || {
                    !coupling.learns()
                        && !coupling.is_curve()
                        && coupling.candidates(related_by).iter().all(Prior::is_identity)
                };
                coupling.objection(related).map_or(Ok(()), |objection| Err(Error::Settings(objection)))?;
                require(settings.filter != Filter::SVR || tasks > 0 || is_identity(), || {
                    "the svr filter fits each output by itself: leave out `--coupling`".into()
                })?;
                vec![coupling.clone()]
            }
            None if is_plain => vec![Arc::new(Independent) as _],
            None => couplings::defaults(settings.positions.is_some()),
        };
        let scale = if field {
            OutputScale::Field
        } else if data.class_column().is_some() {
            OutputScale::Shared
        } else if settings.positions.is_some() || (couplings[0].is_curve() && tasks == 0) {
            OutputScale::Curve
        } else {
            OutputScale::Own
        };
        let positions =
            settings.positions.clone().unwrap_or_else(|| (0..related).map(|index| index as f64).collect());
        let (first, span) = (positions[0], positions[related - 1] - positions[0]);
        let positions: Vec<_> = positions
            .iter()
            .map(|t| if span == 0.0 { 0.0 } else { 2.0 * (t - first) / span - 1.0 })
            .collect();
        let curve_points = settings.positions.as_ref().map_or(0, |_| curve_points(settings, &positions));
        let room = Room::new(data, families == [Family::Helmholtz], curve_points, settings);
        let mut plan = Self {
            settings,
            families,
            couplings,
            positions,
            tasks,
            scale,
            room,
            capacity: 0,
            kernel_charge: 0.0,
            rows: data.len(),
            anchor: None,
        };
        plan.fit_to_room()?;
        Ok(plan)
    }

    /// For the regressor that follows a pool.
    pub fn behind<'b>(&'b self, pooling: &'b Pooling) -> Result<Plan<'b>> {
        let notes_bytes = serde_json::to_vec(&pooling.notes).map_or(0, |text| text.len());
        let mut plan = Plan {
            families: families(&pooling.settings, false)?,
            room: self.room.pooled(pooling.shape(), pooling.rates, notes_bytes),
            kernel_charge: pooling.kernel_charge,
            settings: &pooling.settings,
            ..self.clone()
        };
        plan.fit_to_room()?;
        Ok(plan)
    }

    /// For a quick look with other settings: the outputs are not coupled, unless the user has coupled them.
    pub fn uncoupled<'b>(&'b self, settings: &'b Settings) -> Plan<'b> {
        let count = if self.tasks > 0 { self.couplings.len() } else { 1 };
        Plan { couplings: self.couplings[..count].to_vec(), settings, ..self.clone() }
    }

    pub fn is_helmholtz(&self) -> bool {
        self.families == [Family::Helmholtz]
    }

    /// What the user has fixed of the filter's strength.
    pub fn fixed(&self) -> Strength {
        Strength {
            ridge: self.settings.lambda.map(|lambda| lambda * self.rows as f64),
            steps: self.settings.iterations,
        }
    }
}

fn check_values(settings: &Settings) -> Result<()> {
    let positive = |name: &str, value: Option<f64>| {
        require(value.is_none_or(|value| (1e-30..1e30).contains(&value)), || {
            format!("the {name} must be a positive number")
        })
    };
    positive("width", settings.width)?;
    positive("λ", settings.lambda)?;
    require(settings.gamma.is_none_or(|gamma| (0.0..=1.0).contains(&gamma)), || {
        "γ must be from 0 to 1".into()
    })?;
    require(settings.degree.is_none_or(|degree| (1..=MAX_DEGREE).contains(&degree)), || {
        format!("the degree must be from 1 to {MAX_DEGREE}")
    })?;
    require(settings.iterations.is_none_or(|steps| (1..=1_000_000).contains(&steps)), || {
        "the iterations must be from 1 to 1,000,000".into()
    })?;
    require(!matches!(settings.validation, Validation::Folds(0..=2)), || {
        "nested validation needs at least 3 folds".into()
    })?;
    require(settings.centres != Centres::Count(0), || "a model needs at least 1 centre".into())?;
    require((0.5..=0.999).contains(&settings.coverage), || "the coverage must be from 0.5 to 0.999".into())?;
    let (filter, (has_lambda, has_steps)) = (settings.filter.name(), settings.filter.method.parameters());
    require(has_lambda || settings.lambda.is_none(), || {
        format!("the {filter} filter has no λ: give `--iterations`")
    })?;
    require(has_steps || settings.iterations.is_none(), || {
        format!("the {filter} filter has no iterations: give `--lambda`")
    })
}

fn check_data(data: &Dataset) -> Result<()> {
    const FEWEST: usize = 3;
    if data.len() < FEWEST {
        return Err(Error::Data(format!(
            "training needs at least {FEWEST} rows, and there are {}",
            data.len()
        )));
    } else if data.len() > limits::ROWS {
        return Err(Error::TooLarge(format!(
            "there are {} rows, and the limit is {}",
            data.len(),
            limits::ROWS
        )));
    }
    data.check_precision()?;
    let is_constant = |values: &[f64]| values.iter().all(|&x| x as f32 == values[0] as f32);
    if data.bags().is_none() && linalg::columns(&data.inputs().values).all(is_constant) {
        return Err(Error::Data("every input is constant, so there is nothing to learn from".into()));
    }
    if let (Some(column), [class]) = (data.class_column(), &data.outputs().names[..]) {
        return Err(Error::Data(format!("column `{column}` has only the class `{class}`")));
    }
    for (name, values) in data.outputs().names.iter().zip(linalg::columns(&data.outputs().values)) {
        let present = values.iter().filter(|y| !y.is_nan()).count();
        if present < FEWEST {
            return Err(Error::Data(format!(
                "output `{name}` has {present} values, and needs at least {FEWEST}"
            )));
        }
    }
    Ok(())
}

/// Checks that the rows are of one kind: classes, a field, or curves.
fn check_kind(data: &Dataset, settings: &Settings, field: bool) -> Result<()> {
    let (inputs, outputs) = (data.inputs().names.len(), data.outputs().names.len());
    let (classes, tasks) = (data.class_column().is_some(), data.tasks().is_some());
    if field {
        require(!classes && !tasks && settings.positions.is_none(), || {
            "a field cannot also have classes, tasks or positions".into()
        })?;
        if let Some(text) = data.given_inputs().iter().find(|input| !input.categories.is_empty()) {
            return Err(Error::Settings(format!(
                "a field's inputs are a position, and cannot be categories: leave `{}` out with `--ignore`",
                text.name
            )));
        }
        require(inputs == outputs && (2..=3).contains(&inputs), || {
            format!(
                "a field has 2 or 3 inputs and an output along each, and here there are {inputs} inputs and {outputs} outputs"
            )
        })?;
        require(settings.coupling.is_none(), || {
            "a field's kernel couples its outputs itself: leave out `--coupling`".into()
        })?;
    }
    require(field || settings.gamma.is_none(), || "γ belongs to a field: add `--field`".into())?;
    let Some(positions) = &settings.positions else { return Ok(()) };
    require(!classes && !tasks, || {
        "positions place the outputs along a curve, which classes and tasks cannot have".into()
    })?;
    require(positions.len() == outputs && outputs > 1, || {
        format!(
            "there are {} positions for {outputs} outputs, and a curve needs two or more of each",
            positions.len()
        )
    })?;
    let steps = || positions.array_windows().map(|&[a, b]| b as f32 - a as f32);
    require(
        steps().all(|step| step.is_finite())
            && (steps().all(|step| step > 0.0) || steps().all(|step| step < 0.0)),
        || "the positions must rise or fall throughout, in the order of the outputs".into(),
    )
}

fn check_bags(data: &Dataset, settings: &Settings, field: bool) -> Result<()> {
    let Settings { clusters, cluster, covariance, select, .. } = *settings;
    let is_about_bags =
        clusters.is_some() || cluster.is_some() || covariance.is_some() || select != Select::Validation;
    require(data.bags().is_some() || !is_about_bags, || "clusters belong to bags: add `--bag`".into())?;
    require(data.bags().is_none() || !field, || "a field cannot be learned from bags".into())?;
    require(clusters.is_none_or(|count| (1..=limits::CLUSTERS).contains(&count)), || {
        format!("the clusters must be from 1 to {}", limits::CLUSTERS)
    })?;
    require(select != Select::Msv || settings.filter == Filter::SVR, || {
        "`--select msv` counts support vectors: add `--filter svr`".into()
    })?;
    require(
        cluster.is_none_or(|cluster| (1..=clusters.unwrap_or(limits::CLUSTERS)).contains(&cluster)),
        || "`--cluster` counts from 1 to the number of clusters".into(),
    )
}

fn families(settings: &Settings, field: bool) -> Result<Vec<Family>> {
    let mut families = match settings.kernel {
        Some(family) => vec![family],
        None if field => vec![Family::Helmholtz],
        None => vec![Family::Linear, Family::Gaussian, Family::Polynomial],
    };
    families.retain(|&family| settings.degree.is_none() || family == Family::Polynomial);
    require(!families.is_empty(), || "only the polynomial kernel has a degree".into())?;
    families.retain(|&family| settings.width.is_none() || family != Family::Linear);
    require(!families.is_empty(), || "the linear kernel has no width".into())?;
    require(settings.gamma.is_none() || families == [Family::Helmholtz], || {
        "only the Helmholtz kernel has a γ".into()
    })?;
    let has_halves = |family: &Family| matches!(family, Family::Linear | Family::Gaussian);
    families.retain(|family| settings.precision != Some(Precision::Bits16) || has_halves(family));
    require(!families.is_empty(), || "only the linear and the Gaussian kernel have a 16-bit form".into())?;
    Ok(families)
}
