//! What a second thread gains on large data, in elapsed time. The machine must be otherwise idle.

use std::time::Instant;

use anyhow::Result;
use plausi::mcmc::Nuts;
use plausi_benches::{comparison::Comparison, data::Data, suite, timing::interleave};

const NAME: &str = "logistic-large";

pub fn run(comparison: &mut Comparison) {
    comparison.case(NAME, |comparison| {
        let data = Data::load(NAME, None)?;
        let on = |threads| -> Result<f64> {
            let (pool, start) =
                (rayon::ThreadPoolBuilder::new().num_threads(threads).build()?, Instant::now());
            pool.install(|| anyhow::Ok(Nuts::new().seed(1).sample(&suite::build(NAME, &data)?)?))?;
            Ok(start.elapsed().as_secs_f64())
        };
        let [two, one] = interleave(3, [&mut || on(2), &mut || on(1)])?;
        comparison.cost("one thread", two, one, "s");
        Ok(())
    });
}
