export interface JobView {
  key: string;
  command: string;
}

export type JobsToPanel = { type: "jobs/list"; jobs: JobView[] };

export type JobsToHost = { type: "jobs/stop"; key: string } | { type: "jobs/show"; key: string };
