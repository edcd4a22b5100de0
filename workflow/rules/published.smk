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

    SHOWN = {file: text for file, text in run.captions().items() if not file.endswith(".pdf")}
    TARGETS += SHOWN

    rule show_file:
        output:
            report(
                f"{run.output}/{{analysis}}/{{file,\\w+\\.(png|csv)}}",
                caption="../report/caption.rst",
                category="{analysis}",
            ),
        params:
            caption=lambda wildcards, output: SHOWN[str(output[0])],
