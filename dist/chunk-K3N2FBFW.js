import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);
import{Qc as i}from"./chunk-IJFABJGE.js";var u=6e4;function p(t,{branch:s,commit:c,pullRequest:n}={}){let{spend:r,structured:e}=t;return{conclusion:t.conclusion,summary:i([t.reason,t.title,t.summary].filter(Boolean).join(`

`),u,1),branch_name:s??"",commit_sha:c??"",pr_number:String(n?.number??""),pr_url:n?.url??"",input_tokens:String(r.input),cached_tokens:String(r.cached),output_tokens:String(r.output),cost:r.cost===void 0?"":r.cost.toFixed(8).replace(/\.?0+$/,""),patch_file:t.change?.patchFile??"",transcript_file:t.transcriptFile??"",structured_output:e===void 0?"":JSON.stringify(e)}}export{p as a};
