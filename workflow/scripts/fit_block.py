from crossbf.study.cases import open_case
from crossbf.study.draws import posterior_table, save_draws
from crossbf.study.files import read_json, write_table
from crossbf.study.jobs import logged
from crossbf.study.layout import RESULTS
from crossbf.study.routes import left_out
from crossbf.study.sweep import fit_block

with logged(snakemake.log[0]):
    params, output = snakemake.params, snakemake.output
    skipped = left_out(params.settings, read_json(snakemake.input.plan))
    block = fit_block(
        open_case(params.settings, snakemake.input.data),
        params.seeds,
        [route for route in params.routes if route not in skipped],
        with_draws=bool(output.get("draws")),
        keep_in=RESULTS / snakemake.wildcards.analysis / "draws" if params.keep_draws else None,
    )
    if output.get("draws"):
        save_draws(block.draws, output.draws)
        write_table(posterior_table(block.draws), output.posterior)
    write_table(block.estimates, output.estimates)
