//! `gatelens sweep`: one row for each width, or for each value of another setting.

use serde_json::{Value, json};

use super::build::{Input, simulate};
use super::output::{Done, print, print_document};
use super::spreadsheet::cell;
use crate::cancel::Cancel;
use crate::experiment::{Accuracy, Sweep, Trial, measure_all};
use crate::options::Options;

const FIGURES: [&str; 12] = [
    "cycles", "speed_up", "ii", "clock_ns", "lut", "ff", "dsp", "bram18", "bus_use", "fits",
    "limit", "error",
];

/// They follow the others where the rows differ in their types.
const ERRORS: [&str; 2] = ["max_error", "rms_error"];

#[derive(clap::Args)]
pub struct Arguments {
    /// What to vary in place of the width: a macro, `clock` or `device`
    #[arg(long, value_name = "NAME=1,2,4", value_parser = |text: &str| Sweep::vary(&Options::default(), text).map(|_| text.to_owned()))]
    vary: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Print comma-separated values
    #[arg(long, conflicts_with = "json")]
    csv: bool,
    #[command(flatten)]
    input: Input,
}

pub fn run(Arguments { vary, json, csv, input }: Arguments) -> Done {
    let options = input.options()?;
    let sweep =
        vary.map_or(Ok(Sweep::widths(&options)), |request| Sweep::vary(&options, &request))?;
    let variants: Vec<_> = sweep.variants.iter().map(|(_, options)| options.clone()).collect();
    let mut trials: Vec<Trial> = vec![None; variants.len()];
    measure_all(None, &variants, &Cancel::default(), |index, result| trials[index] = Some(result));
    if let Some(Some(Err(error))) =
        trials.first().filter(|_| trials.iter().flatten().all(Result::is_err))
    {
        // The first is built once more, for a diagnostic that shows its line.
        simulate(&mut super::build::compile(&sweep.variants[0].1)?)?;
        return Err(error.clone().into());
    }
    let rows: Vec<_> = (0..trials.len()).map(|index| row(&sweep, &trials, index)).collect();
    if json {
        let recommended = sweep
            .recommend(&trials)
            .map(|(index, reason)| json!({ "row": index, "reason": reason }));
        print(format!(
            "{:#}\n",
            json!({ "varied": sweep.name, "rows": rows, "recommended": recommended })
        ))
    } else if csv {
        print(as_csv(&sweep.name, &rows).map_err(|error| error.to_string())?)
    } else {
        print_document(&crate::views::sweep::document(&sweep, &trials))
    }
}

fn row(sweep: &Sweep, trials: &[Trial], index: usize) -> Value {
    let (value, options) = &sweep.variants[index];
    let mut row = match &trials[index] {
        Some(Ok(measured)) => json!({
            "cycles": measured.cycles,
            "speed_up": sweep.speed_up(trials, index).map(|ratio| (ratio * 1000.0).round() / 1000.0),
            "ii": measured.ii,
            "clock_ns": f64::from(measured.estimated_ps) / 1000.0,
            "lut": measured.area.lut,
            "ff": measured.area.ff,
            "dsp": measured.area.dsp,
            "bram18": measured.area.bram18,
            "bus_use": measured.bus_use.map(|share| (share * 1000.0).round() / 1000.0),
            "fits": measured.fits,
            "limit": measured.limit,
            "comparable": sweep.doubt(trials, index).is_none(),
        }),
        trial => {
            json!({ "cycles": null, "error": trial.as_ref().and_then(|trial| trial.as_ref().err()) })
        }
    };
    if let Some(Accuracy::Error { largest, root_mean_square }) = sweep.accuracy(trials, index) {
        row["max_error"] = largest.into();
        row["rms_error"] = root_mean_square.into();
    }
    row["width"] = options.width.into();
    row["value"] = value.parse::<serde_json::Number>().map_or(value.as_str().into(), Value::Number);
    if row.get(&sweep.name).is_none() {
        row[&sweep.name] = row["value"].clone();
    }
    row
}

fn as_csv(name: &str, rows: &[Value]) -> csv::Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    let mut figures = FIGURES.to_vec();
    figures.extend(ERRORS.iter().filter(|&key| rows.iter().any(|row| row.get(key).is_some())));
    writer.write_record([name].iter().chain(&figures))?;
    for row in rows {
        writer.write_record(["value"].iter().chain(&figures).map(|key| cell(&row[key])))?;
    }
    Ok(writer.into_inner().map_err(csv::IntoInnerError::into_error)?)
}
