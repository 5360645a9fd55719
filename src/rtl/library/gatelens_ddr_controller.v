// For test benches only: when one memory with banks, rows and a refresh answers the requests of several ports.
// There is a queue for the reads of each bundle, and then one for the writes of each; each port has a slice for each.
// Whenever the memory's data wires are free, it serves the head of the queue that can start soonest, but turns
// between reads and writes after a long run. Its own times are in picoseconds. This is a program, and not a circuit.
module gatelens_ddr_controller #(
    parameter integer QUEUES           = 2,
    parameter integer REQUESTS         = 8,
    parameter integer BANKS            = 8,
    parameter integer LONGEST_RUN      = 8,
    parameter [63:0]  LATENCY          = 29,
    parameter [63:0]  ROW_BYTES        = 4096,
    parameter [63:0]  COLUMN_BYTES     = 32,
    parameter [63:0]  CLOCK_PS         = 10000,
    parameter [63:0]  COLUMN_PS        = 7619,
    parameter [63:0]  ROW_MISS_PS      = 26700,
    parameter [63:0]  REFRESH_EVERY_PS = 7800000,
    parameter [63:0]  REFRESH_PS       = 160000,
    parameter [63:0]  TURN_PS          = 25000,
    parameter [63:0]  WRITE_GAP_PS     = 2200,
    parameter [63:0]  MISS_GAP_PS      = 1500
) (
    input  wire                 clk,
    input  wire                 rst_n,
    // Between two calls, so that each finds the memory alike.
    input  wire                 restart,
    input  wire [63:0]          now,
    input  wire [QUEUES-1:0]    push,
    input  wire [QUEUES*64-1:0] address,
    input  wire [QUEUES*64-1:0] bytes,
    input  wire [QUEUES-1:0]    pop,
    output reg  [QUEUES-1:0]    full,
    // The oldest request may be answered.
    output reg  [QUEUES-1:0]    is_due
);
    localparam [63:0] CLOSED = ~64'd0;

    always @(posedge clk) begin : step
        // Each queue is a ring. Of the `held` requests from `head` on, the first `served` have their time.
        reg [63:0] asked [0:QUEUES*REQUESTS-1];
        reg [63:0] first [0:QUEUES*REQUESTS-1];
        reg [63:0] last  [0:QUEUES*REQUESTS-1];
        reg [63:0] due   [0:QUEUES*REQUESTS-1];
        integer    head  [0:QUEUES-1];
        integer    held  [0:QUEUES-1];
        integer    served[0:QUEUES-1];
        integer    waiting;

        reg [63:0] open_row     [0:BANKS-1];
        reg [63:0] bank_free_ps [0:BANKS-1];
        reg [63:0] now_ps, wires_free_ps, next_refresh_ps, time_ps, bank_ps, start_ps, row;
        // Of two heads, that with the lesser rank is served.
        reg [128:0] rank, best_rank;
        reg        is_writing, opens_row;
        integer    run_length, queue, at, bank, best;

        if (!rst_n || restart) begin
            {wires_free_ps, next_refresh_ps, is_writing} = 129'd0;
            run_length = 0;
            for (bank = 0; bank < BANKS; bank = bank + 1) {open_row[bank], bank_free_ps[bank]} = {CLOSED, 64'd0};
        end
        if (!rst_n) begin
            waiting = 0;
            for (queue = 0; queue < QUEUES; queue = queue + 1) {head[queue], held[queue], served[queue]} = 96'd0;
        end else if (|{push, pop})
            for (queue = 0; queue < QUEUES; queue = queue + 1) begin
                if (pop[queue]) begin
                    head[queue]   = (head[queue] + 1) % REQUESTS;
                    held[queue]   = held[queue] - 1;
                    served[queue] = served[queue] - 1;
                end
                if (push[queue]) begin
                    at          = queue * REQUESTS + (head[queue] + held[queue]) % REQUESTS;
                    asked[at]   = now;
                    first[at]   = address[queue*64 +: 64];
                    last[at]    = first[at] + bytes[queue*64 +: 64] - 64'd1;
                    held[queue] = held[queue] + 1;
                    waiting     = waiting + 1;
                end
            end

        // Choose all that can start in the cycle after this edge.
        now_ps = (now + 64'd1) * CLOCK_PS;
        while (waiting > 0 && wires_free_ps < now_ps + CLOCK_PS) begin
            // Refreshes are timed from the call's first request. Those in idle time have only closed the rows.
            if (next_refresh_ps == 64'd0) next_refresh_ps = now_ps + REFRESH_EVERY_PS;
            time_ps = later(now_ps, wires_free_ps);
            if (time_ps >= next_refresh_ps) begin
                time_ps         = time_ps - (time_ps - next_refresh_ps) % REFRESH_EVERY_PS;
                next_refresh_ps = time_ps + REFRESH_EVERY_PS;
                wires_free_ps   = later(time_ps, wires_free_ps) + REFRESH_PS;
                for (bank = 0; bank < BANKS; bank = bank + 1) {open_row[bank], bank_free_ps[bank]} = {CLOSED, wires_free_ps};
            end

            best = -1;
            for (queue = 0; queue < QUEUES; queue = queue + 1)
                if (held[queue] > served[queue]) begin
                    at        = queue * REQUESTS + (head[queue] + served[queue]) % REQUESTS;
                    row       = first[at] / ROW_BYTES;
                    bank      = bank_of(row);
                    opens_row = open_row[bank] != row;
                    time_ps   = wires_free_ps;
                    if (writes(queue) != is_writing) time_ps = time_ps + TURN_PS;
                    if (writes(queue))               time_ps = time_ps + WRITE_GAP_PS;
                    if (opens_row)                   time_ps = time_ps + MISS_GAP_PS;
                    // The row is opened while the request waits.
                    bank_ps   = later((asked[at] + 64'd1) * CLOCK_PS, bank_free_ps[bank]);
                    start_ps  = later(later(now_ps, time_ps), opens_row ? bank_ps + ROW_MISS_PS : bank_ps);
                    rank      = {writes(queue) == is_writing && run_length >= LONGEST_RUN, start_ps, asked[at]};
                    if (best < 0 || rank < best_rank) {best, best_rank} = {queue, rank};
                end

            {queue, start_ps}  = {best, best_rank[127:64]};
            at                 = queue * REQUESTS + (head[queue] + served[queue]) % REQUESTS;
            row                = first[at] / ROW_BYTES;
            bank               = bank_of(row);
            wires_free_ps      = start_ps + (last[at] / COLUMN_BYTES - first[at] / COLUMN_BYTES + 64'd1) * COLUMN_PS;
            run_length         = writes(queue) == is_writing ? run_length + 1 : 1;
            is_writing         = writes(queue);
            open_row[bank]     = row;
            bank_free_ps[bank] = wires_free_ps;
            due[at]            = (start_ps + CLOCK_PS - 64'd1) / CLOCK_PS + LATENCY - 64'd1;
            served[queue]      = served[queue] + 1;
            waiting            = waiting - 1;
        end

        for (queue = 0; queue < QUEUES; queue = queue + 1) begin
            full[queue]   <= held[queue] == REQUESTS;
            is_due[queue] <= served[queue] > 0 && due[queue * REQUESTS + head[queue]] <= now + 64'd1;
        end
    end

    function [63:0] later(input [63:0] fn_one, input [63:0] fn_other);
        later = fn_one > fn_other ? fn_one : fn_other;
    endfunction

    function writes(input integer fn_queue);
        writes = fn_queue >= QUEUES / 2;
    endfunction

    function integer bank_of(input [63:0] fn_row);
        reg [63:0] fn_bank;
        begin
            fn_bank = fn_row % (64'd1 * BANKS);
            bank_of = fn_bank[31:0];
        end
    endfunction
endmodule
