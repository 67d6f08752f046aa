# The survey: Table 2's experiment on many pairs of textures.

SURVEY = EXTENSIONS.survey
SCREENED = f"{RESULTS}/survey/{{source}}/screened.json"


rule draw_pairs:
    input:
        raw=downloads,
        files=own_files,
    output:
        SCREENED,
    priority: 2
    resources:
        mem_mb=growing(1000),
        runtime=growing(40),
    params:
        names=lambda w: source_of(w).texture_names,
        screening=lambda _: texture_plan.screening(CONFIG),
    script:
        "../../scripts/replication/draw_pairs.py"


rule survey_pair:
    input:
        raw=downloads,
        files=own_files,
        screened=SCREENED,
    output:
        f"{RESULTS}/survey/{{source}}/pair{{number}}.json",
    resources:
        mem_mb=growing(1000),
        runtime=growing(10),
    params:
        names=lambda w: source_of(w).texture_names,
        cutting=lambda _: texture_plan.cutting(CONFIG, "survey"),
        searches=lambda _: texture_plan.survey_searches(CONFIG),
        seed=seed_for("survey", "number"),
    script:
        "../../scripts/replication/survey_pair.py"


SURVEYED = expand(
    rules.survey_pair.output[0], source=slug(SURVEY.source), number=range(1, SURVEY.n_pairs + 1)
)
