# Each analysis starts with one of these checkpoints. Its plan has the later jobs' keys, the audits
# that are in reach, and the blocks of seeds.
checkpoint simulate_data:
    """Draw an analysis's data from the design and the seed in its config."""
    input:
        files=input_files,
    output:
        plan="<results>/{analysis}/work/simulate_data/plan.json",
        stan_data=directory("<results>/{analysis}/work/simulate_data/stan_data"),
        table="<results>/{analysis}/work/simulate_data/publish/data.csv",
        description="<results>/{analysis}/work/simulate_data/description.json",
    log:
        "<results>/{analysis}/logs/simulate_data.log",
    priority: 3
    localrule: True
    conda:
        ENVIRONMENT
    params:
        task=task_of,
    script:
        "../scripts/simulate_data.py"


checkpoint read_data:
    """Read an analysis's file, long or wide, into one long table."""
    input:
        files=input_files,
    output:
        plan="<results>/{analysis}/work/read_data/plan.json",
        stan_data=directory("<results>/{analysis}/work/read_data/stan_data"),
        table="<results>/{analysis}/work/read_data/publish/data.csv",
        description="<results>/{analysis}/work/read_data/description.json",
    log:
        "<results>/{analysis}/logs/read_data.log",
    priority: 3
    localrule: True
    conda:
        ENVIRONMENT
    params:
        task=task_of,
    script:
        "../scripts/read_data.py"


checkpoint plan_fits:
    """Plan an analysis without a table: a design's replicates, or a user's own Stan programs."""
    input:
        files=input_files,
    output:
        plan="<results>/{analysis}/work/plan_fits/plan.json",
        stan_data=directory("<results>/{analysis}/work/plan_fits/stan_data"),
    log:
        "<results>/{analysis}/logs/plan_fits.log",
    priority: 3
    localrule: True
    conda:
        ENVIRONMENT
    params:
        task=task_of,
    script:
        "../scripts/plan_fits.py"
