# Where Snakemake falls short on a cluster. Like running.smk, this uses parts that are not public.

from collections import defaultdict

from snakemake.dag import DAG
from snakemake_interface_executor_plugins.executors.base import SubmittedJobInfo
from snakemake_interface_executor_plugins.executors.real import RealExecutor

GROUP_SIZES = {"search": 4, "probe": 3, "comparison": 40}  # jobs to a submission


def with_default_sizes(form_groups):
    """If the sizes stood in a profile, one --group-components would replace them all."""

    def form(dag):
        settings = workflow.group_settings
        settings.group_components = GROUP_SIZES | dict(settings.group_components)
        form_groups(dag)

    return form


def within_the_request(job_arguments):
    """Tell a node what its group asked for, so that the jobs run side by side, and within that.

    Snakemake passes on no memory. On SLURM it passes neither cores nor groups, and so would run the
    jobs one by one, in a fraction of the time that this needs.
    """

    def limited(executor, job, **options):
        arguments = job_arguments(executor, job, **options)
        if not job.is_group():
            return arguments
        if memory := job.resources.get("mem_mb"):
            arguments += f" --resources mem_mb={memory}"
        groups = workflow.spawned_job_args_factory.get_group_args()
        return f"{arguments} --cores {job.threads} {groups}"

    return limited


DAG._update_group_components = with_default_sizes(DAG._update_group_components)
RealExecutor.get_job_args = within_the_request(RealExecutor.get_job_args)


def cancel_all_on_interrupt(executor):
    """Snakemake's list of submitted jobs is empty while it polls them, so we keep our own."""
    register, cancel, ids = executor.report_job_submission, executor.cancel_jobs, {}

    def report_job_submission(submitted, **options):
        ids[submitted.job] = submitted.external_jobid or ""
        register(submitted, **options)

    def cancel_jobs(_):
        by_cluster = defaultdict(list)
        for job in workflow.scheduler.running & ids.keys():
            job_id, _, cluster = ids[job].partition(";")  # as `sbatch --parsable` prints them
            by_cluster[cluster].append(SubmittedJobInfo(job, job_id))
        for cluster, jobs in by_cluster.items():
            os.environ.update({"SLURM_CLUSTERS": cluster} if cluster else {})
            cancel(jobs)

    executor.report_job_submission, executor.cancel_jobs = report_job_submission, cancel_jobs
