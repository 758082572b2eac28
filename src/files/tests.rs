//! The table reader and the writers.

use crate::files::{self, Output, Table};
use crate::numerics::random::{generator, normal};
use rand::RngExt;
use std::fs;

fn parse(text: impl AsRef<[u8]>) -> crate::Result<Table> {
    Table::parse(text.as_ref(), "t.csv".as_ref())
}

fn forces(text: impl AsRef<[u8]>) -> Result<Vec<f64>, String> {
    let read = || parse(text)?.column("force").map(<[f64]>::to_vec);
    read().map_err(|error| error.to_string())
}

#[test]
fn saved_forms_give_the_same_numbers() {
    let utf16 = "\u{feff}t\tforce\r\n1\t-0.5\r\n2\t1200.25".encode_utf16();
    let utf16: Vec<_> = utf16.flat_map(u16::to_le_bytes).collect();
    let forms: &[&[u8]] = &[
        b"t,force\n1,-0.5\n2,1200.25",
        b"\xef\xbb\xbfForce [N],t\r-0.5,1\r\r1200.25,2\r",
        b"t;FORCE \n1;-0,5\n2;1.200,25\n;\n;\n",
        b"t,force\n\"1\",\"-0,5\"\n\"2\",\"1200,25\"\n",
        b"t,force\n1,-0.5\n2,\"1,200.25\"\n",
        b"force\n-0,5\n1200,25\n",
        b"# t force\n  1   -5e-1\n  2 1.20025E+003\n",
        b"t [s] force [N]\n1 -0,5\n2 1200,25\n",
        b"Test 7, left\n2024-01-05\nWidth,10\nL\xe4nge,40\nDepth,2\n\nt,force\ns,N\n1,-0.5\n2,1200.25\nEnd\n",
        b"sep=;\n,t;force;note\n1;-0.5;ok\n# paused\n2;1200.25;fine\n",
        b",force\n0,-0.5\n1,1200.25\n",
        b"t,force\n1,-0.5\n\nt,force\n2,1200.25\n",
        b" \"t\",  \"force\"\n1, -0.5\n2, 1200.25\n",
        b"date,force\n2024-01-05 10:00:00,-0.5\n2024-01-05 10:00:01,1200.25\n",
        "t;force\n1;−0,5\n2;1\u{a0}200,25\n".as_bytes(),
        b"t,force (N)\n1,-0.5\n\nUnloading\nT,FORCE [newton]\n2,1200.25\n",
        b"note,t,force\n,1,-0.5\n,2,1200.25\nMean,1.5,599.9\nStd dev,0.7,849\nMax,2,1200.25\n",
        b"t,force\n1,-0.5\n2,1200.25\nGemiddelde,599.9\n",
        b"t,force\n1,-0.5,\n1,-0.5,Total\nt,force\n2,1200.25\n2,1200.25,Total\n",
        b"t,force\n1,-0.5\n2,1200.25\n\nStatistics\nt,force,of\n1,2,mean\n3,4,sd\n",
        b"t,force,stage\n1,-0.5,mean load\n2,1200.25,mean load\n",
        b"No,Max load,Modulus\n1,5,7\n2,6,8\n\nt,force,u\n1,-0.5,3\n2,1200.25,4\n",
        &utf16,
    ];
    for form in forms {
        assert_eq!(forces(form), Ok(vec![-0.5, 1200.25]), "{}", String::from_utf8_lossy(form));
    }
}

#[test]
fn faults_are_named_with_their_line() {
    for (text, expected) in [
        ("t,force\n1,2\n\n2,abc\n3,4\n", "line 4: column `force` holds `abc`"),
        ("force\n1\nabc\n3\n4\n", "line 3: column `force` holds `abc`"),
        ("force\nabout 1\n3\n", "line 2: column `force` holds `about 1`"),
        ("t,force\r\n1,2\r\n2,\r\n3,4\r\n", "line 3: column `force` is empty"),
        ("t,force\n1,NaN\n2,3\n3,4\n", "line 2: column `force` holds `NaN`"),
        ("force\n1,234\n2,345\n", "line 2: column `force` holds `1,234`, whose mark"),
        ("t;force\n0,5;1.234\n", "line 2: column `force` holds `1.234`, whose mark"),
        ("force\n800\n1.000\n", "line 3: column `force` holds `1.000`, whose mark"),
        ("t,force\n1,2\n2,3,5\n3,4\n", "line 3: has 3 cells"),
        ("t force x\n1 2 3\n2 3\n3 4 5\n", "line 3: has 2 cells"),
        ("force,note\n1.5,\"open\n2.5,b\n3.5,c\n", "line 2: a quote is never closed"),
        ("1,5\n2,5\n", "add a header"),
        ("force [V],force [N]\n1,2.5\n", "could be any of"),
        ("t,forse\n1,2.5\n", "did you mean `forse`"),
        ("t,force\n", "no rows"),
        ("\0\0\0", "not a table"),
        ("MATLAB 5.0 MAT-file\0\0", "is a MATLAB .mat file"),
        ("t,force\n1,2\n2,3\n3,4\nTime,Load\n4,3\n5,2\n", "block 2 on lines 6 to 7 (Time, Load)"),
        ("t,force [N]\n1,2\n2,3\nt,force [kN]\n4,3\n5,2\n", "set `block`"),
        ("t,force\n1,2\n2,3\n3,4\nphase,Time,Load\nback,4,3\nback,5,2\n", "set `block`"),
        ("t,force\n1,2\n2,3\n3,4\nphase,,Time,Load\nback,,4,3\nback,,5,2\n", "set `block`"),
        ("# t force\n1 2\n2 3\n# force t\n4 3\n5 2\n", "set `block`"),
        ("PK\x03\x04", "not a readable .xlsx"),
    ] {
        let message = forces(text).unwrap_err();
        assert!(message.contains(expected), "{text:?} gave {message}");
    }
}

#[test]
fn an_exact_name_comes_before_a_loose_one() {
    let table = parse("X,x,Nominal Stress (kPa)\n1,2,3\n").unwrap();
    assert_eq!(table.column("X").unwrap(), [1.0]);
    assert_eq!(table.column("x").unwrap(), [2.0]);
    assert_eq!(table.column("nominal_stress").unwrap(), [3.0]);
    assert_eq!(table.unit_symbol(2), "kPa");
}

#[test]
fn array_files_are_named() {
    let message =
        |bytes: &[u8], name: &str| Table::parse(bytes, name.as_ref()).unwrap_err().to_string();
    assert!(message(b"\x89HDF\r\n\x1a\n\0", "frame.dat").contains("is an HDF5 file"));
    assert!(message(b"\0\0\0\0\x01", "old.MAT").contains("is a MATLAB .mat file"));
    assert!(message(b"\xd0\xcf\x11\xe0\0", "cut.xls").contains("not a readable .xls file"));
}

#[test]
fn statistics_are_told_from_readings_by_their_values() {
    let mut random = generator(3, 0);
    for _ in 0..200 {
        let count = random.random_range(5..40);
        let slope: f64 = random.random_range(0.5..20.0);
        let row = |k: usize| [1.0 + 0.1 * k as f64, slope * (k as f64).sqrt()];
        let body: String = (1..=count).map(row).map(|[a, b]| format!("{a},{b}\n")).collect();
        let sums = [0, 1].map(|column| (1..=count).map(|k| row(k)[column]).sum::<f64>());
        let (means, next) = (sums.map(|sum| sum / count as f64), row(count + 1));
        for (footer, extra) in [
            (format!("{:.3},{:.3}", sums[0], sums[1]), 0),
            (format!(",{:.3}", sums[1]), 0),
            (format!("{:.3},{:.3},keskiarvo", means[0], means[1]), 0),
            (format!("{:.3},{:.3}", means[0], sums[1]), 0),
            (format!("{:.3},{:.3}", means[0], means[1]), 0),
            (format!("\n{:.3},{:.3}", means[0], means[1]), 0),
            (format!("{},{},broke here", next[0], next[1]), 1),
            (format!("\n{},{}", next[0], next[1]), 1),
        ] {
            let table = parse(format!("stretch,force,remark\n{body}{footer}\n")).unwrap();
            let found = (table.len(), table.notes().len());
            assert_eq!(found, (count + extra, 1 - extra), "{body}{footer}");
        }
    }
}

#[test]
fn a_footer_of_several_rows_is_left_out_whole() {
    // The readings 1 to 5 have a mean of 3 and a standard deviation of 1.581.
    for (id, footer) in [
        ("A#", "Mean,3,6\nStd. Dev.,1.581,3.162\nMin,1,2\nN,5,5"),
        ("A#", "Średnia,3,6\nOdch. std.,1.581,3.162\nLiczba,5,5"),
        ("A", "x̄,3,6\ns,1.581,3.162"),
        ("#", "Series n = 5,,\nx,3,6\ns,1.581,3.162\nν [%],52.7,52.7"),
        ("", "\n,3,6\n,1.581,3.162"),
    ] {
        let row = |k: i32| format!("{},{k},{}\n", id.replace('#', &k.to_string()), 2 * k);
        let body: String = (1..=5).map(row).collect();
        let read = forces(format!("id,t,force\n{body}{footer}\n"));
        assert_eq!(read, Ok(vec![2.0, 4.0, 6.0, 8.0, 10.0]), "{footer}");
    }
    let series = "id,t,force\nA,1,2\nA,2,4\nMean,1.5,3\nB,1,3\nB,2,5\n";
    assert_eq!(forces(series), Ok(vec![2.0, 4.0, 3.0, 5.0]));
}

#[test]
fn input_past_a_limit_is_refused() {
    let mut bytes =
        fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/formats/report.xls")).unwrap();
    // A text cell's record has the type 0x00fd and 10 bytes, which start with its row and column.
    let record = bytes.windows(4).position(|start| start == [0xfd, 0, 10, 0]).unwrap();
    bytes[record + 4..record + 8].copy_from_slice(&[255, 255, 255, 0]);
    assert!(forces(bytes).unwrap_err().contains("spans over 8 million cells"));
    let blocks: String = (0..1001).map(|k| format!("t{k},force\n1,2.5\n")).collect();
    assert!(forces(blocks).unwrap_err().contains("over 1000 different headers"));
}

#[test]
fn damaged_workbooks_never_panic() {
    let mut random = generator(4, 0);
    for name in ["report.xls", "report.xlsx"] {
        let seed = fs::read(format!("{}/fixtures/formats/{name}", env!("CARGO_MANIFEST_DIR")));
        let seed = seed.unwrap();
        let mut tables = 0;
        for _ in 0..1000 {
            let mut bytes = seed.clone();
            bytes[random.random_range(0..seed.len())] ^= 1 << random.random_range(0..8);
            tables += usize::from(parse(bytes).is_ok());
        }
        assert!((100..1000).contains(&tables), "{name}: {tables}");
    }
}

#[test]
fn written_numbers_read_back_exactly() {
    let mut random = generator(1, 0);
    let mut values: Vec<_> =
        (-300..300).map(|power| normal(&mut random) * 10f64.powi(power)).collect();
    values.push(0.0);
    for values in [values, vec![800.0, 1.125]] {
        let text = files::csv(&["force"], values.iter().map(|&value| vec![value]));
        assert!(text.lines().all(|line| line.len() < 26));
        assert_eq!(forces(text).unwrap(), values);
    }
}

#[test]
fn text_never_becomes_a_formula() {
    assert_eq!(files::spreadsheet_text("=1+1"), "'=1+1");
    assert_eq!(files::spreadsheet_text("@a,\"b\""), "\"'@a,\"\"b\"\"\"");
    assert_eq!(files::spreadsheet_text("plate 1"), "plate 1");
}

#[test]
fn damaged_tables_never_panic() {
    let seed = "T;1\n\n#x;y (mm);\"z\"\ns;N;%\n1,5;−2;nan\n3 4\t5e3,6\n".as_bytes();
    let mut random = generator(2, 0);
    let mut tables = 0;
    for _ in 0..20_000 {
        let mut bytes = seed.to_vec();
        for _ in 0..random.random_range(1..30) {
            bytes[random.random_range(0..seed.len())] = seed[random.random_range(0..seed.len())];
        }
        if let Ok(table) = parse(bytes) {
            let _ = (table.rows(), table.column("x"), table.preamble());
            tables += 1;
        }
    }
    assert!(tables > 1000);
}

#[test]
fn results_change_only_on_commit_and_by_one_run() {
    let folder = tempfile::tempdir().unwrap();
    let (out, law) = (folder.path().join("out"), folder.path().join("out/laws/law.json"));
    let mut output = Output::open(&out).unwrap();
    output.stage("laws/law.json", "old").unwrap();
    assert!(!law.exists());
    output.commit().unwrap();
    assert!(Output::open(&out).unwrap_err().to_string().contains("another run"));
    assert!(output.stage("../outside", "").is_err());
    output.stage("laws/law.json", "abandoned").unwrap();
    drop(output);
    assert_eq!(fs::read_to_string(&law).unwrap(), "old");

    files::write(&law, "new").unwrap();
    assert_eq!(fs::read_to_string(&law).unwrap(), "new");
    fs::write(out.join("plain"), "").unwrap();
    let permissions = |path| fs::metadata(path).unwrap().permissions();
    assert_eq!(permissions(law), permissions(out.join("plain")));
}

#[test]
fn a_log_with_a_title_units_and_decimal_commas_is_read() {
    let table = parse("Test 7\n\nTime;Force\ns;kN\n0,5;1,25\n1,0;2,5\n").unwrap();
    assert_eq!(table.column("force").unwrap(), [1.25, 2.5]);
}
