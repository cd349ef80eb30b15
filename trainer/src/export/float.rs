//! The project and expand stages of a 32-bit model.

use std::f64::consts::LOG2_E;

use kernlet_core::format::tag;

use super::Arranged;
use super::writer::{Writer, tiles};
use crate::solve::Axis;
use crate::{Family, Matrix};

/// With `dot`, a Gaussian takes the form of a dot product.
pub(super) fn write(writer: &mut Writer, model: &Arranged, inputs: &[Axis], dot: bool) {
    let Arranged { kernel, weights, .. } = model;
    // The width goes into z, and for an exponential so does the change of base.
    let stretch = match kernel.family {
        Family::Linear => 1.0,
        Family::Polynomial => kernel.width.recip(),
        Family::Gaussian | Family::Helmholtz => (LOG2_E / 2.0).sqrt() / kernel.width,
    };
    writer.stage(tag::PROJECT, &(), inputs.iter().flat_map(|axis| [axis.mean, axis.factor() * stretch]));
    let (centres, values, sets) = (&model.centres * stretch, model.values(), model.sets());
    if let Some(linear) = &model.linear {
        let each_set = (0..sets).flat_map(|set| tiles(&[&(linear.columns(set * values, values) / stretch)]));
        writer.stage(tag::LINEAR, &(values, sets), each_set);
    }
    if let Some(axes) = &model.axes {
        writer.stage(tag::AXES, &axes.ncols(), tiles(&[&Matrix::zeros(axes.ncols(), 1), &axes.transpose()]));
    }
    let sizes = (centres.nrows(), values, sets);
    match kernel.family {
        Family::Linear => {}
        Family::Polynomial => {
            writer.stage(tag::POLYNOMIAL, &(sizes, kernel.degree), tiles(&[&centres, weights]))
        }
        Family::Gaussian if dot => {
            let offsets = Matrix::from_fn(centres.nrows(), 1, |centre, _| {
                -centres.row(centre).map(|c| f64::from(c as f32)).norm_squared()
            });
            writer.stage(tag::GAUSSIAN_DOT, &sizes, tiles(&[&offsets, &(&centres * 2.0), weights]));
        }
        Family::Gaussian => writer.stage(tag::GAUSSIAN, &sizes, tiles(&[&centres, weights])),
        Family::Helmholtz => writer.stage(tag::HELMHOLTZ, &sizes.0, tiles(&[&centres, weights])),
    }
}
