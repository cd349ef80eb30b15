//! The slides' baseline: linear interpolation over a Delaunay triangulation.

use anyhow::Result;
use kernlet::{Dataset, Matrix};
use spade::{DelaunayTriangulation, FloatTriangulation, HasPosition, Point2, Triangulation};

struct Sample {
    place: Point2<f64>,
    row: usize,
}

impl HasPosition for Sample {
    type Scalar = f64;

    fn position(&self) -> Point2<f64> {
        self.place
    }
}

/// The field at `places`. Outside the samples' hull it is the nearest sample's.
pub fn interpolate(samples: &Dataset, places: &Matrix) -> Result<Matrix> {
    let (known, values) = (&samples.inputs().values, &samples.outputs().values);
    let point = |points: &Matrix, row: usize| Point2::new(points[(row, 0)], points[(row, 1)]);
    let triangles = DelaunayTriangulation::<Sample>::bulk_load(
        (0..known.nrows()).map(|row| Sample { place: point(known, row), row }).collect(),
    )?;
    let weights = triangles.barycentric();
    Ok(Matrix::from_fn(places.nrows(), values.ncols(), |row, axis| {
        let value = |sample: &Sample| values[(sample.row, axis)];
        let inside = weights.interpolate(|vertex| value(vertex.data()), point(places, row));
        inside
            .or_else(|| triangles.nearest_neighbor(point(places, row)).map(|vertex| value(vertex.data())))
            .unwrap_or(f64::NAN)
    }))
}
