import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);globalThis.__heapIsSet??=(require("node:v8").setFlagsFromString("--semi-space-growth-factor=1"),true);
import{a as n}from"./chunk-655UMGU6.js";import{a,c as p}from"./chunk-YS5ILF2H.js";import{existsSync as y}from"node:fs";import{statSync as g}from"node:fs";var l={root:[],sudo:["sudo","-n"],userns:["unshare","--map-root-user"]},$=["--mount","--pid","--net","--ipc","--fork","--kill-child"],v=`
export PATH=/usr/sbin:/usr/bin:/sbin:/bin LC_ALL=C
for folder in /lib/*-linux-gnu* /lib64; do export LD_LIBRARY_PATH="$folder\${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"; done
{ echo 0 >/proc/sys/net/ipv4/ip_unprivileged_port_start; } 2>/dev/null
set -e
{ ip link set lo up || ifconfig lo up || perl -e 'socket S,2,2,0; $r=pack "a16sx22","lo",73; ioctl S,0x8914,$r or exit 1'; } 2>/dev/null ||
  { echo "the loopback could not be started: install iproute2" >&2; exit 1; } &
mount --no-mtab --no-canonicalize --all --fstab fstab
wait $!
cd root
pivot_root . .
umount --no-mtab --no-canonicalize --lazy .
cd /
exec "$@"`,w=`
"$@" <&0 & worker=$!
[ -S /dev/fd/2 ] || { wait $worker; exit; }
while kill -CONT $worker 2>/dev/null; do read -t 0.1 -u 2 || [ $? -gt 128 ] || exit 0; done`,i,m=!1;async function _(){if(i||u()[0]!=="sudo")return;let o={PATH:process.env.PATH},{failed:e,timedOut:t}=await n("sudo",["-n","true"],{env:o,extendEnv:!1,timeout:1e3,reject:!1});m=e&&!t}async function P(o){let e=[];for(let t of u())try{let r=await o(t);return i=t,r}catch(r){if(r instanceof a)throw r;e.push(`${t}: ${p(r).split(`
`)[0]}`)}throw new a(`No sandbox can be made here (${e.join("; ")||`${process.platform} has no Linux namespaces`}). Use a Linux runner that has util-linux and gives root, passwordless sudo or user namespaces, such as ubuntu-latest without a container. Or set "sandbox: off" (--sandbox off), which lets commands reach all that the job can.`)}function L(o,e,t){let[r,s]=[process.getuid?.(),process.getgid?.()],d=["setpriv","--inh-caps=-all","--ambient-caps=-all",`--bounding-set=-all${o==="root"&&g(e).uid!==0?",+dac_override,+fowner":""}`,"--no-new-privs"],h=o==="userns"?["unshare",`--map-user=${r}`,`--map-group=${s}`,"--keep-caps",...d]:[...d,`--reuid=${r}`,`--regid=${s}`,"--clear-groups"],x=["unshare",...o==="userns"?["--map-root-user"]:[],...$,"sh","-c",v,"errand"],b=["env","-i","PATH=/usr/bin:/bin","bash","--norc","-c",w,"errand",...t];return[...o==="sudo"?l.sudo:[],...x,...h,...b]}function f(o){return u().map(e=>[...l[e],...o])}function u(){return i?[i]:process.platform!=="linux"?[]:process.getuid?.()===0?["root","userns"]:m?["userns","sudo"]:["sudo","userns"]}async function E(o,e=!1){let t=e?f(["rm","-rf","--one-file-system","--"]):[],r=["sh","-c",'rm -rf "$0" || { chmod -R u+rwx "$0"; rm -rf "$0"; }'];for(let[s="",...c]of[...t,r]){if(!y(o))return;await n(s,[...c,o],{detached:!0,stdio:"ignore",reject:!1})}}export{_ as a,P as b,L as c,E as d};
