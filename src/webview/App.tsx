import { Composer } from "./composer/Composer";
import { Todos } from "./composer/Todos";
import { CostLine } from "./cost/CostLine";
import { History } from "./history/History";
import { Jobs } from "./jobs/Jobs";
import { Approvals } from "./review/Approvals";
import { Changes } from "./review/Changes";
import { Setup } from "./setup/Setup";
import { Transcript } from "./transcript/Transcript";
import { LiveRegion } from "./ui/announce";

export function App() {
  return (
    <main>
      <Transcript />
      <div class="dock">
        <Approvals />
        <Setup />
        <Todos />
        <Changes />
        <Jobs />
      </div>
      <div class="footer">
        <Composer />
        <CostLine />
      </div>
      <History />
      <LiveRegion />
    </main>
  );
}
