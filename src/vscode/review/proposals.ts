import type { App } from "../app";
import type { Proposal } from "./approval";
import { answer } from "./confirm";
import type { DiffTabs } from "./diff-tabs";
import { proposalAt } from "./proposed-documents";
import type { Requests } from "./requests";
import type { Reviewed, ReviewedFiles } from "./reviewed";

/** The proposed files that wait for an answer. */
export function proposedFiles(app: App, requests: Requests, tabs: DiffTabs): ReviewedFiles {
  function reviewed(proposal: Proposal | undefined): Reviewed | undefined {
    if (!proposal) return undefined;
    const { id, path, comparison, approval, file } = proposal;
    return {
      id,
      path,
      comparison,
      applied: false,
      warning: file.risk === "high" ? file.reason : undefined,
      answer: (allow) => answer(app.host.workspace, approval, { files: [proposal], allow }),
      answerHunk: async (change, accept) => approval.answerHunk(proposal, change, accept),
      passKeyboard: () => tabs.passKeyboard(approval),
      open: (line) => tabs.open(proposal, line),
    };
  }
  return {
    byId: (id) => reviewed(requests.proposal(id)),
    at: (uri) => reviewed(proposalAt(requests, uri)),
    onDidChange: requests.changed.on,
    refresh: () => requests.changed.emit(),
  };
}
