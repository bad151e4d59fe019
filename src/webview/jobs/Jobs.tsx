import { signal } from "@preact/signals";
import { t } from "@vscode/l10n";
import type { JobView } from "../../bridge/jobs";
import { on, send } from "../host";
import { IconButton, Tray } from "../ui/controls";

const jobs = signal<JobView[]>([]);
on("jobs/list", (message) => {
  jobs.value = message.jobs;
});

export function Jobs() {
  if (jobs.value.length === 0) return null;
  return (
    <Tray title={t("Background jobs")} detail={t("{0} running", jobs.value.length)} open>
      <ul class="plain-list">
        {jobs.value.map(({ key, command }) => (
          <li key={key} class="row">
            <span class="mono small truncate grow" title={command}>
              {command}
            </span>
            <IconButton icon="terminal" label={t("Show output")} onClick={() => send({ type: "jobs/show", key })} />
            <IconButton icon="debug-stop" label={t("Stop job")} onClick={() => send({ type: "jobs/stop", key })} />
          </li>
        ))}
      </ul>
    </Tray>
  );
}
