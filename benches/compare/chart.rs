//! Line charts with a logarithmic scale, written to `docs/charts`.

use std::{error::Error, path::Path};

use plotters::prelude::*;

/// Okabe and Ito's palette, which colour-blind readers can tell apart.
const COLOURS: [RGBColor; 7] = [
    RGBColor(0, 158, 115),
    RGBColor(86, 180, 233),
    RGBColor(213, 94, 0),
    RGBColor(0, 114, 178),
    RGBColor(230, 159, 0),
    RGBColor(204, 121, 167),
    RGBColor(0, 0, 0),
];

pub fn draw(file: &str, title: &str, labels: &[String], lines: &[(&str, Vec<f64>)]) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/charts").join(file);
    if let Err(error) = try_draw(&path, title, labels, lines) {
        panic!("cannot draw {}: {error}", path.display());
    }
}

fn try_draw(
    path: &Path,
    title: &str,
    labels: &[String],
    lines: &[(&str, Vec<f64>)],
) -> Result<(), Box<dyn Error>> {
    let page = SVGBackend::new(path, (860, 420)).into_drawing_area();
    page.fill(&WHITE)?;
    let (plot, legend) = page.split_horizontally(610);
    let values = || lines.iter().flat_map(|line| line.1.iter().copied());
    let low = values().fold(f64::MAX, f64::min).max(1.0) / 1.3;
    let high = values().fold(0.0, f64::max) * 1.3;
    let mut chart = ChartBuilder::on(&plot)
        .caption(title, ("sans-serif", 22))
        .margin(14)
        .x_label_area_size(30)
        .y_label_area_size(60)
        .build_cartesian_2d((0..labels.len() - 1).into_segmented(), (low..high).log_scale())?;
    let label = |x: &SegmentValue<usize>| match x {
        SegmentValue::CenterOf(at) => labels.get(*at).cloned().unwrap_or_default(),
        _ => String::new(),
    };
    chart
        .configure_mesh()
        .disable_x_mesh()
        .x_label_formatter(&label)
        .y_label_formatter(&|y| format!("{y:.0}"))
        .label_style(("sans-serif", 16))
        .draw()?;
    for (row, ((name, values), colour)) in lines.iter().zip(COLOURS).enumerate() {
        let style = colour.filled().stroke_width(if name.starts_with("snowmint") { 4 } else { 2 });
        let points =
            values.iter().enumerate().map(|(at, value)| (SegmentValue::CenterOf(at), value.max(low)));
        chart.draw_series(LineSeries::new(points, style).point_size(4))?;
        let y = 70 + 28 * row as i32;
        legend.draw(&PathElement::new([(0, y + 6), (24, y + 6)], style))?;
        legend.draw(&Text::new(*name, (32, y), ("sans-serif", 16)))?;
    }
    Ok(page.present()?)
}
