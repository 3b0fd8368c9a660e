import { html, useLayoutEffect } from "../vendor/preact.js";
import { PageHeader } from "../components/layout.js";
import { Examples, ViolationExamples } from "./quality/examples.js";
import { Figures } from "./quality/figures.js";
import { Measured, ReportAge, useLatestReport } from "./quality/latest.js";
import { Scores } from "./quality/scores.js";
import { Violations } from "./quality/violations.js";

function Report({ params }) {
  const latest = useLatestReport();
  const lead = html`How complete, valid and consistent each source is. <${ReportAge} latest=${latest} />`;
  return html`<${PageHeader} title="Quality" lead=${lead}>
      ${latest.data?.report &&
      (!latest.data.current || latest.data.volatile) &&
      html`<button disabled=${latest.data.measuring || latest.loading} onClick=${latest.refresh}>Measure again</button>`}
    <//>
    <${Measured} latest=${latest}>
      ${({ report, validation }) =>
        html`<${Scores} report=${report} params=${params} />
          <${Figures} figures=${report.figures} params=${params} />
          <${Violations} validation=${validation} />`}
    <//>`;
}

export default function Quality({ params }) {
  const View = params.measure ? Examples : params.shape ? ViolationExamples : Report;
  useLayoutEffect(() => {
    scrollTo(0, 0);
    document.querySelector("main").focus({ preventScroll: true });
  }, [View]);
  const single = Object.fromEntries(Object.entries(params).map(([key, value]) => [key, [value].flat()[0]]));
  return html`<${View} params=${single} />`;
}
