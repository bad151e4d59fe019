// npm run bench:review
// Times a review of 200 files, and of one file with 2,000 hunks, in the real editor. Times include Playwright's own.
import { runScript } from "../scripts/lib/processes";
import { launchReviewing } from "../test/support/editor/reviewing";
import { callsAll } from "../test/support/model-server";

const hunks = (count: number) =>
  Array.from({ length: count }, (_, n) => `value ${n} = old\nkeep ${n}\nkeep too ${n}\n`).join("");
const names = Array.from({ length: 200 }, (_, n) => `many/${n}.txt`);

runScript(async () => {
  const files = { "small.txt": hunks(3), "large.txt": hunks(2000) };
  const editor = await launchReviewing({
    files: { ...files, ...Object.fromEntries(names.map((n) => [n, hunks(10)])) },
  });
  const remaining = (lines: number) =>
    editor.card
      .getByRole("img", { name: ` ${lines} added` })
      .first()
      .waitFor();

  async function review(paths: string[], lines: number) {
    const times: Record<string, number> = {};
    let since = 0;
    const lap = (name: string) => {
      times[name] = Math.round(performance.now() - since);
      since = performance.now();
    };
    const ended = await editor.begin(() => {
      since = performance.now();
      const change = { old_string: "= old", new_string: "= new", replace_all: true };
      return callsAll(...paths.map((file_path): [string, unknown] => ["edit", { file_path, ...change }]));
    });
    await remaining(lines);
    lap("reply to card");
    await editor.lens("Reject Hunk").first().waitFor();
    lap("card to hunk links");
    await editor.lens("Reject Hunk").first().click();
    await remaining(lines - 1);
    lap("reject a hunk");
    await editor.proposedText.click();
    await editor.page.keyboard.press("Control+End");
    await editor.proposedText.getByText(`keep too ${lines / paths.length - 1}`).waitFor();
    await editor.lens("Reject Hunk").last().waitFor();
    lap("links at the file's end");
    await editor.button("Accept").click();
    await ended();
    lap("Accept to next reply");
    await editor.proposedTabs.waitFor({ state: "detached" });
    return times;
  }

  console.table({
    "3 hunks, cold (ms)": await review(["small.txt"], 3),
    "200 files (ms)": await review(names, 2000),
    "2,000 hunks (ms)": await review(["large.txt"], 2000),
  });
  await editor.close();
  return 0;
});
