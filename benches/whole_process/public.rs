//! Laboratory data that are not part of this repository.

use super::{Bench, OPEN};

const EUCLID: [&str; 6] =
    ["NeoHookean", "Isihara", "HainesWilson", "Ogden", "Anisotropy45", "Holzapfel"];

impl Bench {
    fn fit_row(&mut self, label: &str, case: &str, law: &str, limits: (f64, f64)) {
        let arguments = ["fit", case, "--law", law, "--out", "fit"];
        self.row(&format!("{label}, `{law}`"), &arguments, 1, limits);
    }

    pub fn public(&mut self) {
        let Ok(shared) = std::env::var("FIELDLAW_SHARED") else {
            return println!("| public data | skipped: set FIELDLAW_SHARED | | | | |");
        };
        for name in EUCLID {
            let folder = format!("{shared}/public/euclid/{name}");
            let limit = if name == "NeoHookean" { 2.0 } else { 20.0 };
            for (kind, options) in
                [("shipped", &[][..]), ("white", &["--exact", "--noise", "1e-3"])]
            {
                let out = format!("{name}-{kind}");
                self.time(&[&["import", "euclid", &folder, "--out", &out], options].concat(), 1);
                self.fit_row(
                    &format!("{name}, {kind}"),
                    &format!("{out}/case.toml"),
                    "auto",
                    (limit, OPEN.1),
                );
            }
        }

        let rubber = format!("{shared}/cases/rubber-lab");
        let outline = |low: u8, high: u8| {
            format!(
                "[[experiment]]\nkinematics = 'plane-stress-incompressible'\nthickness = 2.0\n\
                 displacements = '{rubber}/frames/*.csv'\nforces = '{rubber}/forces.csv'\n\
                 noise = {{ static_frames = '{rubber}/static/*.csv', force = 0.05 }}\n\
                 boundary = [{{ where = {{ y = 'max' }}, force_y = 'force' }}, {{ where = {{ y = 'min' }} }}]\n\
                 outline.points = [[0, {low}], [50, {low}], [50, {high}], [0, {high}]]\n\
                 outline.holes = [{{ centre = [25, 50], radius = 15 }}]\nplacement.crop = {}",
                low > 0
            )
        };
        let tpu = include_str!("../../fixtures/tpu.toml")
            .replace("\"tpu-dvc/", &format!("\"{shared}/public/tpu-dvc/"));
        for (name, text) in [
            ("outline.toml", outline(0, 100)),
            ("cut.toml", outline(20, 80)),
            ("tpu-refined.toml", tpu.replace("as-meshed", "refined")),
            ("tpu.toml", tpu),
        ] {
            std::fs::write(self.folder.join(name), text).unwrap();
        }
        let meshed = format!("{rubber}/case.toml");
        for (label, case) in
            [("Rubber", &*meshed), ("Its outline", "outline.toml"), ("Cut", "cut.toml")]
        {
            for law in ["auto", "pann"] {
                self.fit_row(label, case, law, (30.0, 1024.0));
            }
        }
        self.fit_row("TPU, four scans", "tpu.toml", "neo-hooke", (60.0, OPEN.1));
        self.fit_row("The same, refined by default", "tpu-refined.toml", "neo-hooke", OPEN);
    }
}
