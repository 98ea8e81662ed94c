"""The answer's "best" and "models" sections: which model is the best, and how others compare."""

from biasvar.decomposition.candidates import get_cv_estimate
from biasvar.summary.blend import describe_blend
from biasvar.summary.diagnosis import describe_ineffective_params, describe_learning_curve
from biasvar.summary.findings import Findings
from biasvar.summary.formatting import format_number, format_params, join_names
from biasvar.summary.sentences import Kind, Sentence


def describe_best_model(findings: Findings, rows_before_sample: int | None) -> list[Sentence]:
    """Name the model that `study.best` returns, and any sample that the user asked for."""
    if findings.challenge and findings.is_challenger_best:
        description = f"the {findings.best.name}, {describe_blend(findings.challenge.blend)}"
    else:
        description = findings.best.name
        if findings.candidate.params:
            description += f" ({format_params(findings.candidate.params)})"
    subject = "The best model" if len(findings.comparisons) > 1 else "The model"
    sentences = [
        Sentence(Kind.BEST_MODEL, f"{subject}, which study.best returns, is {description}.")
    ]
    row_count = findings.evaluation.model.curve.table_row_count
    if rows_before_sample and rows_before_sample > row_count:
        text = (
            f"All figures rest on a sample of {row_count:,} of the table's {rows_before_sample:,} "
            "rows, so more rows are at hand."
        )
        sentences.append(Sentence(Kind.SAMPLE, text))
    return sentences


def describe_models(findings: Findings) -> list[Sentence]:
    """Name the models that tie with the best or are not ranked, and qualify the terms."""
    candidate, models = findings.candidate, findings.models
    sentences = _describe_equivalent_models(findings)
    if findings.evaluation.criterion and len(findings.comparisons) > 1:
        text = f"The models were ranked by the {findings.evaluation.criterion}"
        if candidate.model.loss.is_classification:
            text += f", unless the {findings.metric.title} clearly disagreed"
        sentences.append(Sentence(Kind.SELECTION_CRITERION, f"{text}."))
    sentences += [
        Sentence(Kind.INEFFECTIVE_PARAMETERS, describe_ineffective_params(model))
        for model in models.values()
    ]
    unranked = [name for name, model in models.items() if model.loss != candidate.model.loss]
    if unranked:
        text = f"Not ranked, since the loss differs: {join_names(unranked)}."
        sentences.append(Sentence(Kind.UNRANKED_MODELS, text))
    if not findings.evaluation.model.has_forecast:
        format_error = format_number if candidate.is_noise_known else findings.scale.format_error
        sentences.append(
            Sentence(Kind.LEARNING_CURVE, describe_learning_curve(candidate, format_error))
        )
    if candidate.is_noise_known:
        return sentences
    estimate = get_cv_estimate(candidate.model)
    if estimate and estimate.row_count < findings.evaluation.model.curve.table_row_count:
        text = (
            "The bias and variance terms and the choice of hyperparameters rest on a sample of "
            f"{estimate.row_count:,} rows."
        )
        sentences.append(Sentence(Kind.TERMS_SAMPLE, text))
    return [*sentences, Sentence(Kind.SCHEME_CAVEAT, candidate.model.scheme.caveat)]


def _describe_equivalent_models(findings: Findings) -> list[Sentence]:
    """On few rows an interval can include 0 and be wide, so the widest one's bound is stated."""
    ties = [
        comparison
        for comparison in findings.comparisons[1:]
        if comparison["difference_low"] <= 0 <= comparison["difference_high"]
    ]
    if not ties:
        return []
    worse_key = "difference_low" if findings.metric.is_score else "difference_high"
    bound = max((comparison[worse_key] for comparison in ties), key=abs)
    size = findings.format_difference(bound).lstrip("+−")
    text = f"About as good as the best: {join_names([comparison['model'] for comparison in ties])}."
    if bound and not findings.candidate.is_noise_known:
        text += f" The difference in {findings.metric.title} could be 0, or up to {size}."
    return [Sentence(Kind.EQUIVALENT_MODELS, text)]
