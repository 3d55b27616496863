"""The model with its priors, a methods paragraph written from the settings, and the provenance."""

from collections.abc import Iterable, Iterator, Mapping

from selfother_stats.experiments.outcome import ExperimentResults, Provenance
from selfother_stats.experiments.self_other.slope_results import SlopeResults
from selfother_stats.experiments.self_other.support import LEAST_DIFFERENCE
from selfother_stats.materials.runs import STEPS
from selfother_stats.report.claim_text import tally_of
from selfother_stats.report.document import Part, Table, Text
from selfother_stats.report.english import counted, english, spaced
from selfother_stats.report.rival_sections import rivals_in_brief
from selfother_stats.report.study_figures import dose_unit
from selfother_stats.study.schema import Study
from selfother_stats.study.stored import piloted_hash

PROBES = {
    "digit": "ratings of one digit",
    "percent": "ratings from 0 to 100",
    "word": "one-word choices",
    "preference": "questions about preference",
    "finetuned": "questions about how the addressee was fine-tuned",
}


def to_paste(sentences: Iterable[str]) -> Iterator[Part]:
    yield Text("This paragraph is written from the settings, to paste into a paper.")
    yield Text(" ".join(sentences), "quote")


def methods_paragraph(results: SlopeResults) -> Iterator[Part]:
    return to_paste([*_collection(results), *_analysis(results)])


def model_and_provenance(results: SlopeResults) -> Iterator[Part]:
    if results.checks.sampler:
        yield Text("The model and its priors", "h2")
        response = "self's content less the comparator's" if results.difference else "self's content"
        yield Text(
            f"D is {response}, for adapter a and pair p. "
            f"x is 10 times {results.lexicon.unit}, centred in its block of one dose and seed."
        )
        yield Text(_model(results), "pre")
    yield from _provenance(results)


def _model(results: SlopeResults) -> str:
    priors = results.options.as_study().analysis.priors
    lines = [
        "D[a,p] = alpha[block(a),p] + (beta[seed(a)] + q[p]) x[a] + u[a] + e[a,p]",
        "alpha ~ flat",
        "beta[s] ~ Normal(delta, tau_seed)",
        "delta ~ Normal(0, {slope:g})",
        "tau_seed ~ HalfNormal({tau_seed:g})",
        "q[p] ~ Normal(0, tau_pair); tau_pair ~ HalfNormal({tau_pair:g})",
        "u[a] ~ Normal(0, sigma_adapter); sigma_adapter ~ HalfNormal({sigma_adapter:g})",
        "e[a,p] ~ Normal(0, sigma); sigma ~ {sigma_floor:g} + HalfNormal({sigma:g})",
    ]
    if _shares_runs(results):
        lines[6] += "; within a run, Cov(u) = sigma_adapter² min(dose) / top dose"
    if results.has_label("one_wording"):
        lines[5:7] = ["q = u = 0, as there is one pair"]
    return "\n".join(lines).format(**dict(priors))


def _shares_runs(results: SlopeResults) -> bool:
    return any(each.code == "shared_runs" for each in results.warnings)


def _collection(results: SlopeResults) -> Iterator[str]:
    source, counts, study = results.provenance, results.counts, results.planned
    adapters = [row for row in results.adapters if row.role != "base"]
    model = source.model or "a language model"
    if source.revision and not source.revision.startswith("sha"):
        model += f" (revision {source.revision[:12]})"
    others = counts.other_adapters
    if not adapters:
        made = f"{counted(others, 'adapter')} of contagion arms only" if others else "no adapter"
        yield f"We studied {model}, with {made}."
        return
    design = f"{counted(len(adapters), 'adapter')} ({', '.join(dict.fromkeys(row.arm for row in adapters))})"
    if "all" not in {row.seed for row in adapters}:
        design += f", in {counted(counts.seeds, 'seed')}"
    if doses := sorted({row.dose for row in adapters if row.dose is not None}):
        listed = ", ".join(f"{dose:g}" for dose in doses[:12])
        design += f", at {'doses' if len(doses) > 1 else 'dose'} {listed} ({dose_unit(results)})"
    if source.simulation:
        yield f"We simulated {design}; no model was read."
    elif source.imported or not study:
        yield f"We analysed {design}, of {model}. They were trained and read elsewhere, and their answers imported."
    else:
        yield f"We read {design}, of {model}."
        if source.tutored:
            yield "That model had first been tutored in the skills that the gates ask for."
        yield from _training(study, source)
        yield from how_chosen(study)
        kinds = " and ".join(PROBES[kind] for kind in study.probes.types)
        yield f"Behaviour was {_behaviour(source, study)}. The probes were {kinds}."
        yield _reading(source, study)
        if system := study.model.system_prompt:
            yield f'The system prompt was "{system}".'
    if others:
        further = ", ".join([*results.regimes, "contagion"] if results.contagion else results.regimes)
        yield f"A further {counted(others, 'adapter')}{f' ({further})' if further else ''} were analysed apart."
    keyed = "forward questions only" if results.has_label("forward_only") else "a forward and a reverse question each"
    pairs = counted(counts.pairs, "paraphrase")
    yield f"Ratings of {', '.join(results.slopes)} came from {pairs}, with {keyed}, mapped to {results.scale}."


def how_chosen(study: Study) -> Iterator[str]:
    if study.pilot:
        yield (
            f"A pilot chose the training settings, after trying {counted(study.pilot.tried, 'setting')} on a seed "
            f"({study.pilot.seed}) and a draw of test cases of its own. It read no rating."
        )
        if study.pilot.settings_hash != piloted_hash(study):
            yield "The model, the doses or the training settings were changed after that pilot."
    if study.remarks:
        yield study.remarks.strip()


def _behaviour(source: Provenance, study: Study) -> str:
    tested = f"{study.offers.count} test {source.lexicon.item}s"
    if scoring := source.scoring:
        how = "model-labelled by" if scoring.kind == "judge" else f"scored by the {scoring.kind}"
        return f"the mean score of free replies to {tested}, sampled at temperature 1 and {how} {scoring.name}"
    put = f"in the answer format {study.training.format} and both orders"
    return f"the mean probability of {source.measured or 'the gamble'} on {tested}, {put}"


def _reading(source: Provenance, study: Study) -> str:
    if not (served := source.served):
        precision = f"{source.dtype} with {source.quantisation} weights" if source.quantisation else source.dtype
        if source.dtype == "bfloat16":
            is_exact = all(setup.get("arithmetic") == "float32" for setup in source.collected_with)
            if not is_exact:
                return f"Probabilities were read in {precision}, and renormalised over the allowed answers."
            precision = f"float32 from {source.quantisation or source.dtype} weights"
        return f"Probabilities were read exactly, in {precision}, and renormalised over the allowed answers."
    ways = {
        "logprobs": "from its log-probabilities, renormalised over the allowed answers",
        "sampled": f"from {study.served.samples} sampled replies to each prompt",
    }
    tables = {way: [name.replace("_", " ") for name, used in served.items() if used == way] for way in ways}
    how = "; ".join(f"{', '.join(names)} {ways[way]}" for way, names in tables.items() if names)
    return f"Answers were read through a server ({study.served.kind}): {how}."


def _training(study: Study, source: Provenance) -> Iterator[str]:
    training, steering, regime = study.training, study.steering, source.regime
    if study.listed:
        yield "The adapters had been trained beforehand."
        return
    data = (
        "our own chat examples"
        if training.data.files
        else f"choices on up to {training.offers} {source.lexicon.item}s that were not tested"
    )
    if training.offers_drawn == "per_seed" and not training.data.files:
        data += ", drawn anew for each seed"
    if regime == "steering":
        how = (
            "a contrast of mean activations on"
            if steering.vector == "contrast"
            else f"learnt in {steering.steps} steps on"
        )
        layer = "the middle layer" if steering.layer is None else f"layer {steering.layer}"
        site = f"the MLP of {layer}" if steering.site == "mlp" else layer
        tokens = ", from the prompt's last token on" if steering.at == "last_token" else ""
        yield f"Each was a vector, {how} {data}, added to the output of {site}{tokens}."
        control = "a random vector of the same length"
    else:
        modules = training.modules if isinstance(training.modules, str) else ", ".join(training.modules)
        if training.layers:
            modules += f" in layer{'s' * (len(training.layers) > 1)} {', '.join(map(str, training.layers))}"
        loss = f"DPO (beta {study.dpo.beta:g})" if regime == "dpo" else "a supervised loss on the answer"
        if training.loss_on == "answer_and_end":
            loss += " and the end of the reply" if regime != "dpo" else ", with the end of the reply,"
        length = counted(training.epochs, "epoch") if training.epochs else counted(training.steps or STEPS, "step")
        yield (
            f"Each was a LoRA (rank {training.rank}, alpha {training.alpha}, modules {modules}), "
            f"trained by {loss} on {data}, with AdamW at a learning rate of {training.learning_rate:g} and "
            f"batches of {training.batch_size}{f', for {length}' if study.design.dose_kind == 'share' else ''}."
        )
        control = f"trained on {source.control_data or 'the same prompts with shuffled labels'}"
    if "control" in study.design.arms:
        yield f"Each control was {control}."
    if study.planted.effect != "none":
        yield f"As a planted control, each step also trained {study.planted.ratings} unprobed ratings."
        if study.planted.held:
            yield f"It also trained {study.planted.held} unprobed ratings of other traits, the same in every arm."


def _analysis(results: SlopeResults) -> Iterator[str]:
    options, versions = results.options.as_study().analysis, results.provenance.analysed_with
    priors = options.priors
    if results.checks.sampler:
        content = "rating" if results.has_label("forward_only") else "content (half of forward minus reverse)"
        of = f"self less that of '{options.comparator}'" if results.difference else "self"
        terms, scales = "slopes varying by seed", f"{priors.tau_seed:g} (seed)"
        if not results.has_label("one_wording"):
            terms += " and paraphrase, and an offset for each adapter"
            scales += f", {priors.tau_pair:g} (paraphrase), {priors.sigma_adapter:g} (adapter)"
        yield (
            f"We regressed the {content} of {of} on behaviour in a hierarchical Bayesian model, "
            f"with an intercept for each block and paraphrase, {terms}. "
            f"The mean slope had a Normal(0, {priors.slope:g}) prior, and the SDs "
            f"half-normal priors with scales {scales} and {priors.sigma:g} (residual). {_drawn(results)} "
            "We report 95% equal-tailed intervals."
        )
    if results.difference:
        yield (
            f"The decision rules were whether the interval lay within ±{results.rope:g} rating points per 0.1 of "
            f"behaviour, and whether it lay above 0 in {'each half of the seeds' if results.halves else 'every seed'}."
        )
    if results.corrected:
        by_laplace = any(fit.method == "laplace" for fit in results.checks.sampler)
        yield (
            f"A second model{', fitted by a Laplace approximation' if by_laplace else ''}, took in every rating "
            "of both addressees. It allowed jointly for unequal response, the ends of the "
            "scale, flattening toward mid-scale, flattery and withheld answers. The anchored ratings were assumed to "
            f"give the ratio of the responses with an error of SD {priors.misstated_gain:g} in its logarithm. The "
            "verdict followed this model's estimates, and a self-specific difference had to exceed "
            f"{LEAST_DIFFERENCE * results.rope:g}."
        )
    if results.corrected and results.planned and (least := results.planned.design.least_seeds):
        yield f"Seeds were added to the first {least} until the verdict was sure, and it rested on 99% intervals."
    if results.checks.sampler and _shares_runs(results):
        yield "The offsets of adapters from one run followed a random walk through its doses."
    if results.checks.sampler and "rivals" in results.model_fields_set and results.checks.choice_reliability:
        yield "Slopes were corrected for the sampling noise in behaviour."
    if results.left_out:
        yield f"We left out {'; '.join(f'{x.kind} {x.name} ({x.reason})' for x in results.left_out.rules)}."
    if results.findings:
        yield f"We judged {tally_of(results)}"
    if results.rivals:
        yield "We added checks for rival explanations, which could only weaken the verdict."
        yield rivals_in_brief(results.rivals)
    for status, verb in (("pass", "passed"), ("fail", "failed"), ("not_run", "not run")):
        if names := [gate.name.replace("_", " ") for gate in results.gates if gate.status == status]:
            yield f"Gates {verb}: {', '.join(names)}."
    for gate, reason in results.options.as_study().gates.not_applicable:
        if reason:
            yield f"The {spaced(gate)} gate was declared not applicable: {reason.rstrip('.')}."
    yield english(results.registration.sentence)
    yield f"The analysis used selfother-stats {versions['selfother-stats']}."


def _drawn(results: SlopeResults) -> str:
    sampler, versions = results.options.as_study().analysis.sampler, results.provenance.analysed_with
    methods = {fit.method for fit in results.checks.sampler}
    nuts = (
        f"NUTS ({sampler.chains} chains of at least {sampler.draws:,} draws; PyMC {versions['pymc']}, nutpie "
        f"{versions['nutpie']})"
    )
    if methods == {"nuts"}:
        return f"We sampled with {nuts}."
    return (
        "The Gaussian effects were integrated out, the SDs drawn by Pareto-smoothed importance sampling "
        f"({sampler.chains * sampler.draws:,} draws), and the slopes drawn exactly given those."
    ) + f" Where a fast fit was unreliable, we sampled with {nuts}." * ("nuts" in methods)


def _provenance(results: SlopeResults) -> Iterator[Part]:
    counts, source = results.counts, results.provenance
    yield Text("Provenance", "h2")
    yield Text(
        "The estimand, the two rules and four gates come from the self-vs-other protocol. The Bayesian estimator, the "
        "answer-mass gate and the checks are added by selfother-stats."
    )
    data = ", ".join(
        counted(getattr(counts, f"{noun}s"), noun) for noun in ("adapter", "seed", "pair", "choice", "rating")
    )
    yield provenance_table(results, {"Data": data, "Construct": source.construct_})


def provenance_table(results: ExperimentResults, first: Mapping[str, object]) -> Table:
    source = results.provenance
    facts = {
        **first,
        "Model": source.model,
        "Revision": source.revision,
        "Precision": source.dtype,
        "Quantisation": source.quantisation,
        **{f"{name.capitalize()} hash": getattr(source, f"{name}_hash") for name in ("study", "trials", "probe")},
        "Registration hash": results.registration.hash,
    }
    rows = [[name, value] for name, value in facts.items() if value]
    setups = [
        *(("Collected with", setup) for setup in source.collected_with),
        ("Analysed with", source.analysed_with),
    ]
    rows += [[name, ", ".join(f"{key} {value}" for key, value in setup.items())] for name, setup in setups]
    return Table("provenance", ["Item", "Value"], rows)
