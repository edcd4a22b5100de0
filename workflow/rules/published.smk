# A published file that is named as a target stands for the whole run, which brings it up to date.
for word in set(sys.argv) if workflow.is_main_process else ():
    if Path(word) in run.published_files():

        rule:
            name:
                word
            input:
                TARGETS,


if REPORTING:
    if not run.is_published():
        stop("The results are not those of this config and its files. Run it first.")

    rule show_file:
        output:
            report(
                f"{run.output}/{{analysis}}/{{file,[\\w]+\\.(png|csv)}}",
                caption="../report/caption.rst",
                category="{analysis}",
            ),
        params:
            caption=lambda wildcards: wildcards.file,

    rule show_all:
        default_target: True
        input:
            [
                file
                for file in run.published_files()
                if file.suffix in (".png", ".csv") and file.parent != run.output
            ],
