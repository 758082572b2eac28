//! Figures that render as standalone SVG with their numbers as CSV, and pages that hold them.
//!
//! ```
//! use fieldlaw::output::plot::{Axis, Chart, Figure, Page, Series, Style};
//!
//! let chart = Chart::new(Axis::linear("Stretch"), Axis::linear("Nominal stress"))
//!     .with(Series::new("Measured", Style::Markers, [[1.0, 0.0], [1.5, 1.1], [2.0, 1.7]]))
//!     .with(Series::new("Law", Style::Line, [[1.0, 0.0], [1.5, 1.06], [2.0, 1.75]]));
//! let figure = Figure::new("tension", [chart]).caption("Uniaxial tension.");
//! assert!(figure.svg().starts_with("<svg") && figure.csv().contains("1.75"));
//! let html = Page::new("A test").section("Curves").figure(figure).html();
//! ```

mod axis;
mod chart;
mod cloud;
mod colour;
mod figure;
mod heat;
mod map;
mod page;
mod series;
mod sheet;
mod svg;
mod view;

pub use axis::Axis;
pub use chart::Chart;
pub use cloud::Cloud;
pub use colour::{Colour, Scale};
pub use figure::{Figure, Panel};
pub use heat::Heat;
pub use map::{Field, Map};
pub use page::{Page, Tone};
pub use series::{Series, Style};
pub(crate) use svg::{escape, power_of_ten};
pub use view::View;
