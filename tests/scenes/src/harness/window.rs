//! An X11 window at the screen's top left, and its swapchain.
//!
//! It prints `window ID` once it is open, and `key KEYCODE` for each key that it gets.

use super::{Commands, Gpu, Image};
use ash::{khr, vk};
use std::rc::Rc;
use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{ConnectionExt, CreateWindowAux, EventMask, WindowClass};
use x11rb::xcb_ffi::XCBConnection;

const FORMAT: vk::Format = vk::Format::B8G8R8A8_UNORM;

pub struct Window {
    connection: Rc<XCBConnection>,
    swapchains: khr::swapchain::Device,
    swapchain: vk::SwapchainKHR,
    /// Each with the semaphore that its present waits for.
    images: Vec<(Image, vk::Semaphore)>,
}

impl Window {
    pub fn open(gpu: &Gpu, size: u32) -> Self {
        let (connection, id) = open_x11_window(size as u16);
        let info = vk::XcbSurfaceCreateInfoKHR::default().connection(connection.get_raw_xcb_connection()).window(id);
        let surface = khr::xcb_surface::Instance::new(&gpu.entry, &gpu.instance);
        let surface = call!(surface.create_xcb_surface(&info, None)).unwrap();
        let surfaces = khr::surface::Instance::new(&gpu.entry, &gpu.instance);
        assert!(call!(surfaces.get_physical_device_surface_support(gpu.physical, 0, surface)).unwrap());
        let limits = call!(surfaces.get_physical_device_surface_capabilities(gpu.physical, surface)).unwrap();
        let info = vk::SwapchainCreateInfoKHR::default()
            .surface(surface)
            .min_image_count(limits.min_image_count.max(3))
            .image_format(FORMAT)
            .image_extent(vk::Extent2D { width: size, height: size })
            .image_array_layers(1)
            .image_usage(vk::ImageUsageFlags::TRANSFER_DST)
            .pre_transform(vk::SurfaceTransformFlagsKHR::IDENTITY)
            .composite_alpha(vk::CompositeAlphaFlagsKHR::OPAQUE)
            .present_mode(vk::PresentModeKHR::FIFO);
        let swapchains = khr::swapchain::Device::new(&gpu.instance, &gpu.device);
        let swapchain = call!(swapchains.create_swapchain(&info, None)).unwrap();
        let images = call!(swapchains.get_swapchain_images(swapchain)).unwrap().into_iter().map(|raw| {
            let (view, memory, layout) = Default::default();
            (Image { raw, view, memory, format: FORMAT, size, layout }, gpu.semaphore())
        });
        let window = Self { connection: Rc::new(connection), swapchains, swapchain, images: images.collect() };
        let (connection, swapchains) = (window.connection.clone(), window.swapchains.clone());
        gpu.at_end(move |_| {
            call!(swapchains.destroy_swapchain(swapchain, None));
            call!(surfaces.destroy_surface(surface, None));
            drop(connection);
        });
        println!("window {id}");
        window
    }

    /// Ends the commands with a blit of `shown` to the window, submits them and presents.
    pub fn show(&self, commands: Commands, shown: &Image, acquired: vk::Semaphore, done: vk::Fence) {
        while let Some(event) = self.connection.poll_for_event().unwrap() {
            if let Event::KeyPress(press) = event {
                println!("key {}", press.detail);
            }
        }
        let next = call!(self.swapchains.acquire_next_image(self.swapchain, u64::MAX, acquired, vk::Fence::null()));
        let indices = [next.unwrap().0];
        let (image, drawn) = &self.images[indices[0] as usize];
        image.layout.set(vk::ImageLayout::UNDEFINED);
        commands.blit(shown, image);
        commands.transition(image, vk::ImageLayout::PRESENT_SRC_KHR);
        let (acquired, drawn, swapchain) = ([acquired], [*drawn], [self.swapchain]);
        let submit = vk::SubmitInfo::default().wait_semaphores(&acquired).signal_semaphores(&drawn);
        commands.submit(submit.wait_dst_stage_mask(&[vk::PipelineStageFlags::ALL_COMMANDS]), done);
        let present = vk::PresentInfoKHR::default().wait_semaphores(&drawn).swapchains(&swapchain);
        call!(self.swapchains.queue_present(commands.gpu.queue, &present.image_indices(&indices))).unwrap();
    }
}

fn open_x11_window(size: u16) -> (XCBConnection, u32) {
    let (connection, screen) = XCBConnection::connect(None).expect("--window needs an X11 display");
    let (root, id) = (connection.setup().roots[screen].root, connection.generate_id().unwrap());
    let keys = CreateWindowAux::new().event_mask(EventMask::KEY_PRESS);
    connection.create_window(0, id, root, 0, 0, size, size, 0, WindowClass::INPUT_OUTPUT, 0, &keys).unwrap();
    connection.map_window(id).unwrap().check().unwrap();
    (connection, id)
}
