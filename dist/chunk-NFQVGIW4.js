import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);globalThis.__heapIsSet??=(require("node:v8").setFlagsFromString("--semi-space-growth-factor=1"),true);
import{a as F}from"./chunk-FJVO45MX.js";import{d as N}from"./chunk-V6XFMLCP.js";import{b as I}from"./chunk-3DM7VX2U.js";import{b as R}from"./chunk-2YSKIAVU.js";import{b}from"./chunk-QQ6PWKSJ.js";import{b as j,e as x}from"./chunk-5GMPPALG.js";import{ca as L,g as E}from"./chunk-BNL4SDXD.js";import{a as p,h as O,i as P}from"./chunk-JTCH5HAL.js";import{c as y}from"./chunk-7FMCK5FK.js";import{a as T,b as _}from"./chunk-LPA2QG74.js";import{a as K,e as S}from"./chunk-5C6465JO.js";import{a as A,c as C}from"./chunk-T7NZSYT7.js";import{e as w}from"./chunk-4BIPG4FQ.js";import{a as f,c as $}from"./chunk-7BT5C2GM.js";import{e as J}from"./chunk-6FP56TAM.js";import{lstatSync as te,mkdirSync as re,writeFileSync as se}from"node:fs";import{dirname as G,join as oe,resolve as ne}from"node:path";var W=J(K(),1);var Q="${{ github.event.pull_request && github.event.repository.default_branch || '' }}",Y=10;function D(t){let{action:r,model:s,secret:e,urlVariable:n,policy:o,workingDirectory:i,toolchains:a}=t,[l,u]=[o.trigger.label,o.trigger.phrase].map(h=>`'${h.replaceAll("'","''")}'`),d={model:s,...e&&{api_key:`\${{ secrets.${e} }}`},...n&&{base_url:`\${{ vars.${n} }}`},prompt:"${{ inputs.prompt }}",...i!=="."&&{working_directory:i}},c=["      # A review gets the default branch too, since errand fetches the pull request itself.",k({uses:"actions/checkout@v7",with:{ref:Q,"persist-credentials":!1}}),...a.map(k),k({uses:r,with:d})];return`# Label an issue ${l}, begin a comment or review with ${u}, or run this workflow with a task.
name: errand

on:
  issues:
    types: [labeled]
  issue_comment:
    types: [created]
  pull_request_review:
    types: [submitted]
  pull_request_review_comment:
    types: [created]
  workflow_dispatch:
    inputs:
      prompt:
        description: The task
        required: true

permissions: {}

jobs:
  errand:
    name: errand
    # This only saves starting a runner: errand itself checks who is asking.
    if: >-
      github.event_name == 'workflow_dispatch' ||
      github.event.label.name == ${l} ||
      (contains(github.event.review.body || github.event.comment.body, ${u}) &&
      (github.event.issue || github.event.pull_request.head.repo.full_name == github.repository))
    concurrency:
      group: errand-\${{ github.event.issue.number || github.event.pull_request.number || github.run_id }}
    runs-on: ubuntu-latest
    timeout-minutes: ${Math.ceil(o.limits.timeout/6e4)+Y}
    permissions:
      contents: write # push the branch
      issues: write # comment, and take the label off
      pull-requests: write # open the pull request
      actions: read # read the logs of failing CI jobs
      checks: read # read what other services report on a pull request
      statuses: read # the same, for services that use commit statuses
    steps:
${c.join(`
`)}
`}function k(t){let r=Object.entries(t.with).map(([e,n])=>`          ${e}: ${q(n)}${e==="api_key"?" # zizmor: ignore[secrets-outside-env]":""}`),s=/@[\da-f]{40}$/.test(t.uses)?"":" # zizmor: ignore[unpinned-uses]";return[`      - uses: ${q(t.uses)}${s}`,...r.length>0?["        with:",...r]:[]].join(`
`)}function q(t){return(0,W.stringify)(t,{lineWidth:0,blockQuote:!1,doubleQuotedAsJSON:!0}).trimEnd()}var B={node:{uses:"actions/setup-node@v7",with:{"package-manager-cache":!1},files:[".nvmrc",".node-version"]},python:{uses:"actions/setup-python@v7",with:{},files:[".python-version"]},go:{uses:"actions/setup-go@v6",with:{cache:!1},files:["go.mod"]},java:{uses:"actions/setup-java@v5",with:{distribution:"temurin"},files:[".java-version"]},dotnet:{uses:"actions/setup-dotnet@v5",with:{},files:[]},ruby:{uses:"ruby/setup-ruby@v1",with:{},files:[]},php:{uses:"shivammathur/setup-php@v2",with:{},files:[]},deno:{uses:"denoland/setup-deno@v2",with:{},files:[".dvmrc"]}},X=["ruby","deno"];function M({jobs:t},r){let s=t.toSorted((e,n)=>Number(b(n))-Number(b(e)));return Object.entries(B).flatMap(([e,{uses:n,with:o,files:i}])=>{let a=s.flatMap(({toolchains:c})=>c[e]??[]),l=a.find(c=>/^[\w.*/^~<>= -]+$/.test(c)),u=r.nearest(...i);if(a.length===0||!(l||u||X.includes(e)))return[];let d=l?{[`${e}-version`]:l}:u?{[`${e}-version-file`]:u}:{};return[{uses:n,with:{...d,...o}}]})}var g="OWNER/errand@v1";async function U(t){let r=t.paths.filter(e=>/^\.(github|gitea|forgejo)\/workflows\/[^/]+\.ya?ml$/.test(e));return(await Promise.all(r.map(async e=>Z(e,p(S(await t.read(e)??"")))))).flat()}function Z(t,r){return Object.values(p(r.jobs)).flatMap(s=>{let{steps:e,permissions:n=r.permissions}=p(s);return(Array.isArray(e)?e.map(p):[]).flatMap(o=>{let i=ee(o),a=String(o.uses);return R(t,a,Object.keys(i))&&i.mode!=="plan"?[{file:t,uses:a,inputs:i,permissions:n}]:[]})})}function ee(t){let r=Object.entries(p(t.with)).map(([s,e])=>{let[n,o]=[s.toLowerCase(),String(e??"").trim()];return[n,n==="mode"||n==="deliver"?o.toLowerCase():o]});return Object.fromEntries(r)}function V({inputs:t}){return/secrets\.(\w+)/.exec(t.api_key??"")?.[1]}var ie=".github/workflows/errand.yml",ae="anthropic/claude-sonnet-5-6",ce='Settings > Actions > General > Workflow permissions: turn on "Allow GitHub Actions to create and approve pull requests"';async function Ae(t){let r=await F(t.cwd,s=>le(s,t));return process.stdout.write(`${t.json?C(r):de(r)}
`),0}async function le({repo:t,files:r},s){let{cwd:e,env:n,action:o=g}=s;if(!/^[\w.-]+\/[\w./-]+@[\w./-]+$/.test(o))throw new f(`--action is "${o}". Give owner/name@ref, such as acme/errand@v1.`);let i=ue(s.model??ae),a=L(t.root,ne(e,s.workingDirectory??"."),"--working-directory"),l=I(t.root,e,void 0),u=await j(r,{checks:l.checks,setup:"auto",policyFile:l.file,workingDirectory:a,sandbox:!0,versions:{},branch:await E(t),readRemote:N(n)}),d=M(u,P(r,a)),[c]=await U(r),h=c?{path:c.file,status:"kept"}:H(t.root,ie,D({...i,action:o,policy:l,workingDirectory:a,toolchains:d})),v=c?V(c):i.secret,z=[v&&`Add the model's key as a repository secret: gh secret set ${v}`,!c&&i.urlVariable&&`Add the model's address as a repository variable: gh variable set ${i.urlVariable}`,`In the repository's ${ce}.`,(c?.uses??o)===g&&`In ${h.path}, replace OWNER with the owner of errand's repository.`];return{files:[h,H(t.root,y,pe(o))],tools:(await O(r,a)).map(({tool:m})=>m),checks:x(u.jobs).map(({run:m})=>m),next:z.filter(m=>typeof m=="string")}}function ue(t){let[r,...s]=_(t);if(!r||s.length>0)throw new f("Give init one --model. More can be added to the workflow afterwards, one a line.");let e=T[r.provider];return{model:r.id,secret:r.provider==="ollama"?void 0:e.keyVariables[0],urlVariable:e.selfHosted||!e.url?e.urlVariable:void 0}}function pe(t){let s=`# yaml-language-server: $schema=https://raw.githubusercontent.com/${t.replace(/^([^/]+\/[^/@]+)([^@]*)@(.*)$/,"$1/$3$2")}/errand.schema.json

`;return`${t===g?"":s}# What errand may do in this repository. Every key is optional; \`errand doctor\` tries this file out.

# The checks and their set-up come from your workflows; \`errand checks\` lists them. To name your own:
# checks: [./run-tests.sh]

# The model's commands have no network. To let it change dependencies, name your registry's hosts.
# network: { allow: [packages.example.com] }

# The ceilings of one run. The cost is in US dollars.
# limits: { timeout: 30m, cost: 5 }
`}function H(t,r,s){let e=oe(t,r);try{return te(e,{throwIfNoEntry:!1})?{path:r,status:"kept"}:(re(G(e),{recursive:!0}),se(e,s,{flag:"wx"}),{path:r,status:"written"})}catch(n){throw new f(`${r} could not be written (${$(n)}). Make ${G(r)} a folder that you may write to.`)}}function de({files:t,checks:r,next:s}){let e=A(process.stdout),n=r.length>0?`Found ${r.length===1?"one check":`${r.length} checks`}, which errand will set up and run. To list them: errand checks`:`Found no checks. Until ${y} names some, every pull request stays a draft. For a project in a subfolder, give --working-directory.`;return[w(n),...t.map(({path:o,status:i})=>i==="written"?`${e("green","Wrote")} ${o}`:`${e("yellow","Kept")} ${w(o)}, which was there already`),"",e("bold","Left to do:"),...s.map((o,i)=>`  ${i+1}. ${w(o)}`),"",`Then run ${e("bold","errand doctor")}, commit both files to the default branch, create the label, and put it on an issue.`].join(`
`)}export{U as a,V as b,ce as c,Ae as d};
